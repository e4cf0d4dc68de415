"""Words that show a goal to be beyond the catalogue, and words that carry no method at all."""

BEYOND = "|".join(
    [
        # Estimators and libraries.
        r"xg ?boost\w*|xgb|light ?gbm|lgbm|cat ?boost|ng ?boost|tab ?(?:net|pfn)|auto ?(?:ml|gluon)",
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
        r"label (?:smoothing|noise)|noisy|noise|optimisers?|adam|sgd|activations?|epochs|monoton\w+",
        r"t ?sne|umap|ica|nmf|rfe|recursive|boruta|mutual information|hashing|stemm\w+|lemma\w+",
        r"stop ?words|weight of evidence|box cox|temperature scaling|conformal|random search",
        r"thresholds?|cut ?offs?|feature engineering|engineered|ratios?|lag(?:s|ged)|duplicates",
        r"(?:remov|drop|delet|detect)\w* (?:the )?outliers|outlier (?:removal|detection)|gini",
        r"cross validat\w+|folds?|leave one out|stratif\w+|seeds?|max features|gamma",
        # Metrics.
        r"kappa|specificity|f2|f beta|ndcg|lift|top \d+ accuracy|weighted f1|pinball|focal|hinge",
        r"rmsle|smape|median absolute|false (?:positive|negative|alarm)s?|spearman|pearson|profit",
        r"latency|inference|memory|(?:prediction|confidence) intervals?|uncertainty|training (?:error|accuracy)",
        # Kinds of question.
        r"caus(?:e|es|ed|al\w*|ing|ation)|treatment effects?|counterfactual\w*|confound\w+|uplift",
        r"fair(?:ness|er|ly to)?(?! comparison)|unfair\w*|bias(?:ed)?|discriminat(?:es?|ion|ory) against|parity|subgroups?|equally \w+ (?:for|across)",
        r"cluster\w*|k ?means|segment\w*|anomal\w+|isolation forest|correlat(?:ed?|es|ions?)(?<!matthews correlation)|associat\w+",
        r"shap|lime|interpretab\w+|explainab\w+|permutation|partial dependence|why|over ?fit\w*",
        r"adversarial|drift|shift|robust(?:ness| to)|privacy|stable|stability|generalis\w+ to|visualis\w+|plots?",
    ]
)  # fmt: skip

ORDINARY = frozenset(
    """
    a about above accurate accurately achieve across actual actually add adding additional advantage
    affect after against ahead algorithm all alone already also always am among amount an and
    another any anything apart apply applying approach appropriate are around as assess at attribute
    available average away bad base based basic be beat because been before being below benefit
    best better between big bigger boost both bother bring build built but buy by can care case
    change cheap check choice choose class classic classification classifier classify clearly close
    column combined come common compare compared comparing comparison competitive complex
    complexity complicated consistently correct correctly cost could curious cut data dataset deal
    decent decide decrease default degrade depend detect determine did differ difference different
    distinguish do does doing done down drop each edge effect effective either else enough error
    estimate evaluate even ever every everything exactly example exclude expect extra fancier fancy
    far fare feature few fewer field find first fit fitted flexible for forecast from full further
    gain get give given go going good got handle handling happen hard has have having heavy held
    help helpful here high higher hold how hurt i identify if ignore impact important improve
    improvement in include increase influence information input instead into investigate is it its
    itself just keep kind know knowing label large larger lead learn learner learning least leave
    less let level like limit little look lose loss lot low lower machine make many match matter max
    maximum me meaningfully measurable measurably measure measurement method metric might minimum
    minority model modelling more most much my necessary need needed new no none nor normal not
    nothing noticeably number of off old on once one only or ordinary original other our out outcome
    outperform over overall own pay per perform performance pick plain please plus point possible
    power predict prediction predictive predictor preprocessing probability problem proper put
    quality question raise random rank rare rarer rate rather raw reach real really reduce regression
    regressor regular reliably remove replace rest result right row run same score see set setting
    should show significant significantly simple simpler simply single size skewed small smaller so
    some something sophisticated standard step stick still strategy strength strong stronger study
    substantially such suffer suit sure swap switch table take target task tell term test than that
    the their them then there these they thing this those three through to together too train
    training treat true try two type typical under unseen untuned up us use useful using usual value
    vanilla variable variance version versus very via vs want was way we weak weaker well were what
    when whether which while who whole will win with within without wonder work worse worth would
    yield you your
    anyone automatically bare believe benchmark catch choosing claim clever conventional convert
    costly definitely dramatically drive easy elaborate equal essential examine experiment explore
    extent fine flag hand hypothesis idea lightweight main modern obvious option out overkill
    pipeline pretty quite reasonable recognise redundant relative relevant rid right safe say
    seem separate skip sort spot starting straightforward subset sufficient superior suspect think
    traditional trust understand unnecessary vary varying versus wish
    """.split()  # noqa: SIM905
)
