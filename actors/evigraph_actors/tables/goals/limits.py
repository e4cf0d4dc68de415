"""Words that show a goal to be beyond the catalogue, and words that carry no method at all."""

BEYOND = "|".join(
    [
        # Estimators and libraries.
        (
            r"xg ?boost\w*|xgb|light ?gbm|lgbm|cat ?boost|ng ?boost|tab ?(?:net|pfn)|"
            r"auto ?(?:ml|gluon)"
        ),
        r"transformers?|attention|\w*bert\w?|gpt\w*|llms?|language models?|embeddings?|\w+2vec",
        r"deep (?:learning|neural|net\w*)|convolution\w*|cnns?|rnns?|lstms?|resnets?|graph neural",
        r"auto ?encoders?|gans?|gaussian (?:process|mixture)\w*|kriging|bayesian|gams?|glms?",
        r"(?:poisson|quantile|huber|robust|ordinal|kernel|probit|stepwise|symbolic) regression",
        r"kernel (?:ridge|pca)|partial least|qda|quadratic discriminant|mixed effects?|additive",
        r"(?:multinomial|bernoulli) naive|arima|prophet|cox|survival (?:analysis|curves?|models?)",
        r"ensembles? of (?!trees|decision)\w+|combin\w+ (?:\w+ ){0,2}models|converge\w*|iterations",
        r"stack(?:ing|ed)|voting|blend\w*|ensembling|averaging|(?:semi|self|un) ?supervised",
        r"(?:active|transfer|online|reinforcement|federated) learning|pre ?train\w*|fine tun\w+",
        # Steps and settings.
        r"adasyn|tomek|borderline|mixup|augment\w*|synthetic|dropout|early stopping|batch \w+",
        (
            r"label (?:smoothing|noise)|noisy|noise|optimisers?|adam|sgd|activations?|epochs|"
            r"monoton\w+"
        ),
        r"t ?sne|umap|ica|nmf|rfe|recursive|boruta|mutual information|hashing|stemm\w+|lemma\w+",
        r"stop ?words|weight of evidence|box cox|temperature scaling|conformal|random search",
        r"thresholds?|cut ?offs?|feature engineering|engineered|ratios?|lag(?:s|ged)|duplicates",
        r"(?:remov|drop|delet|detect)\w* (?:the )?outliers|outlier (?:removal|detection)|gini",
        r"cross validat\w+|folds?|leave one out|stratif\w+|seeds?|max features|gamma",
        # Metrics.
        r"kappa|specificity|f2|f beta|ndcg|lift (?:curve|chart|at)|top \d+ accuracy|weighted f1|pinball|focal|hinge",
        r"rmsle|smape|median absolute|false (?:positive|negative|alarm)s?|spearman|pearson|profit",
        (
            r"latency|inference|memory|(?:prediction|confidence) intervals?|uncertainty|"
            r"training (?:error|accuracy)"
        ),
        r"as (?:an? )?(?:categor\w+|numeric\w*|numbers?)",
        # Scores on a part of the rows.
        r"(?:for|on|among) (?:the )?(?:first|second|third|small\w*|large\w*|young\w*|old\w*|"
        r"(?:fe)?male|high|low|cheap\w*|expensive) (?:\w+ )?(?!features|values|columns)\w+s",
        r"(?:for|on|among) (?:the )?(?!forests|trees|models|svms|mlps|features|columns)\w+s "
        r"(?:with|who|whose|under|aged|older|younger)|(?:for|on|among) (?:wo)?men",
        # Kinds of question.
        r"caus(?:e|es|ed|al\w*|ing|ation)|treatment effects?|counterfactual\w*|confound\w+|uplift",
        (
            r"fair(?:ness|er|ly to)?(?! comparison)|unfair\w*|bias(?:ed)?|discriminat(?:es?|"
            r"ion|ory) against|parity|subgroups?|equally \w+ (?:for|across)"
        ),
        (
            r"cluster\w*|k ?means|segment\w*|anomal\w+|isolation forest|correlat(?:ed?|es|"
            r"ions?)(?<!matthews correlation)|associat\w+"
        ),
        r"shap|lime|interpretab\w+|explainab\w+|permutation|partial dependence|why|over ?fit\w*",
        (
            r"adversarial|drift|shift|robust(?:ness| to)|privacy|stable|stability|"
            r"generalis\w+ to|visualis\w+|plots?"
        ),
    ]
)

ORDINARY = frozenset(
    """
    a about above accurate accurately achieve across actual actually add adding additional
    advantage affect after against ahead algorithm all alone already also always am among amount an
    and another any anyone anything apart apply applying approach appropriate are around as assess
    at attribute automatically available average away bad bare base based basic be beat because
    been before being believe below benchmark benefit best better between beyond big bigger boost
    both bother bring build built but buy by can care case catch change cheap check choice choose
    choosing claim class classic classification classifier classify clear clearly clever close
    column combined come common compare compared comparing comparison competitive complex
    complexity complicated consistently contribute conventional convert correct correctly cost
    costly could curious cut data dataset deal decent decide decrease default definitely degrade
    depend detect determine did differ difference different distinguish do does doing done down
    dramatically drive drop each easy edge effect effective either elaborate else enough equal
    error essential estimate evaluate even ever every everything exactly examine example exclude
    expect experiment explore extent extra fancier fancy far fare feature few fewer field find fine
    first fit fitted flag flexible for forecast from full further gain generalise get give given go
    going good got hand handle handling happen hard has have having heavy held help helpful here
    high higher hold how hurt hypothesis i idea identify if ignore impact important improve
    improvement in include increase influence information input instead into investigate is it its
    itself just keep kind know knowing label large larger lead learn learner learning least leave
    less let level lift lightweight like limit little look lose loss lot low lower machine main
    maintain make many margin match matter max maximum me meaningfully measurable measurably
    measure measurement method metric might minimum minority model modelling modern more most much
    my necessary need needed new no none nor normal not nothing noticeably number obvious of off
    old on once one only option or ordinary original other our out outcome outperform over overall
    overkill own pay per perform performance pick pipeline plain please plus point possible power
    predict prediction predictive predictor preprocessing preserve pretty probability problem
    proper put quality question quite raise random rank rare rarer rate rather raw reach real
    really reasonable recognise reduce redundant regression regressor regular relative relevant
    reliably remove replace rest result retain rid right row run sacrifice safe same say score see
    seem separate set setting should show significant significantly simple simpler simply single
    size skewed skip small smaller so some something sophisticated sort spot standard starting step
    stick still straightforward strategy strength strong stronger study subset substantially such
    suffer sufficient suit superior sure suspect swap switch table take target task tell term test
    than that the their them then there these they thing think this those three through to together
    too trade traditional train training treat true trust try two type typical under understand
    unnecessary unseen untuned up us use useful using usual value vanilla variable variance vary
    varying version versus very via vs want was way we weak weaker well were what when whether
    which while who whole wide will win wish with within without wonder words work worse worth
    would yield you your
    """.split()  # noqa: SIM905
)
