"""The words that people use for what the catalogue has, as patterns over normalised text.

Text is in lower case with British spelling, and has spaces for hyphens. Earlier patterns win.
"""

Changes = dict[str, object]

COLUMNS = r"(?:features?|columns?|variables?|inputs?|predictors?|fields?|measurements?|attributes?)"
_ROWS = r"(?:data(?: ?set)?|rows|examples|samples?|records|observations|cases)"
_TARGET = r"(?:target|outcome|response|label)"
_FILL = r"(?:imput\w+|fill\w*)"
_GRADED = r"(?:(?<=more )|(?<=less )|(?<=most )|(?<=as ))"

METRICS = {
    r"balanced accuracy": "balanced_accuracy",
    r"macro(?: averaged?)? f1(?: score)?|f1 macro": "macro_f1",
    r"f1(?: score)?|f (?:score|measure)": "f1",
    (
        r"average precision|pr auc|auc pr|auprc|"
        r"(?:area under the )?precision recall (?:curve|auc)"
    ): "average_precision",
    r"roc auc|auc roc|auroc|auc|(?:area under the )?roc(?: curve)?|area under the curve": "roc_auc",
    r"log ?loss|cross entropy": "log_loss",
    r"(?:calibration )?brier(?: score)?": "brier",
    r"ece|(?:expected )?calibration error|(?:better|well|best|worse) calibrat\w+|"
    r"(?:(?<=hurt )|(?<=harm )|(?<=improve )|(?<=affect ))calibration": "ece",
    r"mcc|matthews(?: correlation)?(?: coefficient)?": "mcc",
    r"rmse|root mean squared? error": "rmse",
    r"mape|(?:mean )?(?:absolute )?percentage error": "mape",
    r"mse|(?:mean )?squared error": "mse",
    r"mae|(?<!median )(?:mean |average )?absolute error": "mae",
    r"r2|r squared?|coefficient of determination": "r2",
    (
        r"recall|sensitivity|true positive rate|(?:catch|find|detect)(?:e?s)? more|"
        rf"miss(?:es)? fewer|{_GRADED}sensitive(?![^,]* to )"
    ): "recall",
    rf"precision|{_GRADED}precise": "precision",
    r"accuracy": "accuracy",
    (
        r"(?:training|fit|fitting) (?:time|speed)|(?:faster|quicker|slower)(?! learning| rate)|"
        r"fastest|speeds? up|slows? down|longer to (?:train|fit)"
    ): "fit_seconds",
}

STEPS: dict[str, tuple[str, object]] = {
    (
        r"(?:missing(?:ness)?(?: values?| data)?|nan) (?:indicator|flag)s?(?: columns?)?|"
        r"(?:indicator|flag)\w*(?: \w+){0,5} missing(?:ness| values?)?|indicators?|"
        r"(?:which|whether|that)(?: \w+){1,3} (?:is|are|was|were) missing|"
        r"missingness(?= (?:itself|is|informative|carr))"
    ): ("missing_indicators", True),
    (
        r"(?:drop|remov|delet|discard|throw)\w*(?: \w+){0,2} (?:(?:rows|records|"
        r"cases)(?: \w+){1,3} (?:missing|gaps|blanks)(?: \w+)?|incomplete \w+)|"
        r"complete cases?(?: analysis)?|listwise deletion"
    ): ("imputation", "drop_rows"),
    (
        rf"(?:drop|remov|delet|discard)\w* (?:the )?{COLUMNS}(?: \w+){{1,3}} (?:missing|"
        r"gaps)(?: \w+)?"
    ): ("imputation", "drop_columns"),
    rf"(?:knn|(?:k )?nearest neighbours?)(?: based)? ?{_FILL}": ("imputation", "knn"),
    rf"(?:iterative|model based|regression) ?{_FILL}|mice": ("imputation", "iterative"),
    (
        r"(?:to|into|between)(?: the range)? 0 (?:, |and |to )?1|min ?max(?: ?scal\w+|"
        r" normalis\w+)?"
    ): ("scaling", "minmax"),
    r"robust ?scal\w+|robust(?= (?:or|and|vs|,) \w+ (?:max )?scal)": ("scaling", "robust"),
    r"quantile (?:scal|transform|normalis)\w+": ("scaling", "quantile"),
    (
        r"standardis\w+|standard ?scal\w+|z scor\w+|standard(?= (?:or|and|vs|,) (?:robust|"
        r"min))"
    ): ("scaling", "standard"),
    r"unscaled|unnormalised|unstandardised|no scaling": ("scaling", "none"),
    r"one ?hot(?: encod\w+)?|dummy (?:variables|\w*coding)|dummies": ("encoding", "one_hot"),
    r"(?:ordinal|label|integer)(?: (?:en)?cod\w+)|ordinal(?! regression)": ("encoding", "ordinal"),
    (
        r"(?:target|mean) encod\w+|target(?= (?:or|and|vs|,) (?:one hot|ordinal|"
        r"frequency))"
    ): ("encoding", "target"),
    r"(?:frequency|count) encod\w+": ("encoding", "frequency"),
    r"char(?:acter)?(?: level)? n ?grams?": ("text", "characters"),
    r"bigrams?|word pairs|n ?grams?": ("text", "bigrams"),
    r"tf ?idf(?: ?vectoris\w+)?|unigrams?": ("text", "tfidf"),
    r"bag of words|(?:word|raw|plain) counts|count ?vectoris\w+": ("text", "counts"),
    r"counts(?= (?:or|vs|and) §)|(?:(?<=§ or )|(?<=§ vs )|(?<=§ and ))counts": ("text", "counts"),
    r"smote": ("imbalance", "smote"),
    r"(?:over|up) ?sampl\w+(?: the \w+ class)?": ("imbalance", "oversample"),
    r"(?:under|down) ?sampl\w+(?: the \w+ class)?": ("imbalance", "undersample"),
    (
        r"class weight\w*|(?:re ?|up ?)?weight(?:ing)? (?:\w+ ){0,2}class(?:es)?|"
        r"re ?weighting|balanced weights"
    ): ("imbalance", "class_weights"),
    r"isotonic(?: calibration| regression)?": ("calibration", "isotonic"),
    r"platt(?: scaling)?|sigmoid(?: calibration)?": ("calibration", "sigmoid"),
    (
        r"(?:log\w*|logarithm\w*)(?<!logistic)(?: transform\w*| scale)?(?: of| on|"
        rf" to)?(?: the)? {_TARGET}|{_TARGET} (?:on a log scale|(?:be |is )?log(?:ged|"
        r" transform\w+))"
    ): ("target_transform", "log"),
    rf"(?:square root|sqrt)(?: transform\w*)?(?: of)?(?: the)? {_TARGET}": (
        "target_transform",
        "sqrt",
    ),
    rf"transform\w*(?: of)?(?: the)? {_TARGET}|{_TARGET} transform\w*": ("target_transform", None),
    r"log(?:s|ging|arithms?)?(?: transform\w*| scal\w+)?": ("transform", "log"),
    r"power transform\w*|yeo johnson": ("transform", "power"),
    (
        r"(?:clip|cap|winsoris)(?:s|e|ping|ing|ped)?(?: \w+)? (?:outliers|extreme values)|"
        r"winsoris\w+|clipping"
    ): ("transform", "clip"),
    r"binn(?:ing|ed)|discretis\w+|bucket\w+": ("transform", "bins"),
    r"splines?": ("transform", "splines"),
    r"(?:rbf|radial|gaussian|non ?linear) kernel|rbf": ("kernel", "rbf"),
    r"linear kernel|linear(?= sv[mcr]| support)": ("kernel", "linear"),
    r"poly(?:nomial)? kernel": ("kernel", "poly"),
    r"distance weight\w*|weight\w* (?:\w+ ){0,2}by (?:their )?distance": ("weights", "distance"),
    r"manhattan(?: distance)?": ("distance", "manhattan"),
    r"euclidean(?: distance)?": ("distance", "euclidean"),
    r"cosine(?: distance| similarity)?": ("distance", "cosine"),
    r"l1(?: penalty| regularis\w+)?": ("penalty", "l1"),
    r"l2(?: penalty| regularis\w+)?": ("penalty", "l2"),
    r"(?:stronger|heavier) (?:regularisation|penalty|shrinkage)": ("strength", None),
    r"unregularised|unpenalised|no (?:penalty|regularisation)": ("penalty", "none"),
    (
        r"unlimited(?: depth)?|unpruned|fully grown|full depth|no (?:depth )?limit|"
        r"unrestricted"
    ): ("max_depth", "unlimited"),
    r"quadratic|squared (?:terms|features)": ("polynomial", 2),
    r"cubic": ("polynomial", 3),
    r"(?:pairwise |two way )?interactions?(?: terms)?|pairwise products|products of": (
        "interactions",
        True,
    ),
    r"bagging|bagged": ("bagging", True),
    (
        r"(?:hyper ?parameter )?(?:tuning|tuned?|grid search(?:ing)?)|"
        r"hyper ?parameters?(?: search| optimis\w+)?"
    ): ("tuned", True),
}
"""A setting with its value. The value None names the setting alone."""

FILLERS = {
    r"mean|average": "mean",
    r"median": "median",
    (r"mode|most (?:frequent|common)"): "most_frequent",
    r"zeros?": "zero",
}
"""Imputations, in a goal that speaks of missing values."""

MODELS: dict[str, Changes] = {
    (
        r"(?:(?:trivial|naive|dummy|simple|majority(?: class)?|constant|mean) )?baseline(?! is)|"
        r"dummy(?: \w+(?:er|or))?|chance|(?:random(?:ly)? |(?<=a ))guess\w*|"
        r"(?<!at )(?<!for )guess(?:ing|es|(?= the))(?: the (?:mean|average|majority))?|"
        r"coin (?:flip|toss)|"
        r"(?:always|just) (?:predict|say|answer|assum)ing (?!the )\w+|"
        r"(?:majority|most (?:common|"
        r"frequent)) (?:class|outcome|label|vote)|(?:predicting|saying) the (?:mean|"
        r"average)"
    ): {"model": "baseline"},
    r"random ?forests?(?:classifier|regressor)?|forests?|rf": {"model": "random_forest"},
    r"extra ?trees|extremely randomised trees": {"model": "extra_trees"},
    r"ada ?boost": {"model": "adaboost"},
    (
        r"(?:hist\w* ?)?(?:gradient ?)?boost(?:ing|ed)(?: decision)?(?: trees?|"
        r" machines?)?|gbm|gbdt|gbt"
    ): {"model": "gradient_boosting"},
    (
        r"tree (?:ensembles?|based)|ensembles? of trees|non ?linear (?:models?|methods?|"
        r"ones?|\w+ers?)"
    ): {"model": "random_forest"},
    (
        r"decision ?trees?|(?:classification|regression) trees?|tree|cart|trees(?= do|"
        r" are| benefit| need|"
        r" care)(?<!\d trees)(?<!more trees)(?<!many trees)(?<!fewer trees)|"
        r"(?:(?<=deep )|"
        r"(?<=deeper )|(?<=shallow )|(?<=shallower ))trees"
    ): {"model": "decision_tree"},
    r"(?:k )?nearest neighbours?|k neighbours|k ?nn|kneighbours\w*|(?:distance|neighbour) based": {
        "model": "knn"
    },
    r"support vector(?: machines?| classifi\w+| regress\w+)?|sv[mcr]s?": {"model": "svm"},
    r"(?:multi ?layer )perceptrons?|mlps?|neural net(?:work)?s?": {"model": "mlp"},
    r"(?:gaussian )?naive bayes": {"model": "naive_bayes"},
    r"lda|(?:linear )?discriminant analysis": {"model": "lda"},
    r"ridge(?: regression)?": {"model": "linear", "penalty": "l2"},
    r"lasso(?: regression)?": {"model": "linear", "penalty": "l1"},
    r"elastic ?net": {"model": "linear", "penalty": "elastic_net"},
    (
        r"logistic(?: ?regression)?|logreg|logit|linear(?: ?regression)?|"
        r"(?:ordinary )?least squares|ols|straight line"
    ): {"model": "linear"},
}

TOPICS = {
    r"learning rates?|step size": "learning_rate",
    r"trees|estimators|(?:boosting )?rounds": "n_estimators",
    r"neighbours?|k": "n_neighbors",
    r"(?:hidden )?layers?": "hidden_layers",
    r"hidden units|(?<=\d )units|neurons|wider": "hidden_units",
    r"depths?|deep(?:er)?|shallow(?:er)?": "max_depth",
    r"(?:min\w* )?(?:samples (?:per |in a )?)?leaf(?: size)?|(?<=er )leaves(?= help| hurt)": (
        "min_samples_leaf"
    ),
    r"c": "C",
    r"alpha|lambda": "alpha",
    r"regularis\w+|penalt\w+|penalis\w+|shrinkage": "penalty",
    r"kernels?": "kernel",
    r"polynomials?|(?<!what )degree": "polynomial",
    r"pca|(?:principal )?components?(?: analysis)?|dimension(?:s|ality)(?: reduction)?": "pca",
    (
        rf"{COLUMNS} selection|select\w*(?=(?: \S+){{0,4}} {COLUMNS})|(?:top|best|fewer|"
        r"most \w+)(?= \d+(?! ,| or| and| vs|$))|(?<=\d )(?:(?:best |top )?features|best|most \w+)|"
        r"(?:top|"
        r"best|fewer|most (?:informative|useful|important|"
        rf"relevant)) {COLUMNS}(?<=s)"
    ): "select",
    (
        r"(?:training|sample|data ?set)(?: set| data)? size|(?:less|more|fewer|much|many|"
        r"amount of|smaller|size of the|number of|(?<=%) ?of (?:the|my|our)) (?:training |"
        rf"labelled )?(?:{_ROWS}|set)|(?<=\d )(?:training |labelled )?{_ROWS}|"
        rf"(?<=% )(?:the )?(?:training )?{_ROWS}|learning curves?|training (?:set|data) grows|"
        rf"(?:more |fewer |(?<=\d ))(?:labelled|training)|"
        rf"(?<=% )of (?:the|my|our)(?= (?!{COLUMNS})\w+s\b)|"
        r"train(?:ing|ed)? (?:on|with)(?= (?:only |just )?\d)|"
        rf"(?:only(?: ha[dv]e?)?|just)(?= \d{{2,}} (?!{COLUMNS})[a-z]+s\b)"
    ): "train_fraction",
    r"(?:re ?)?scal(?:e|es|ed|ing|ers?)|normalis\w+": "scaling",
    rf"{_FILL}|missing(?:ness| values?| data)?|nans?": "imputation",
    r"encod\w+": "encoding",
    r"re ?balanc\w+|balancing|balance(?= the| class)|resampl\w+": "imbalance",
    r"(?:re|un)?calibrat\w+": "calibration",
}
"""Settings that a goal names with no value, or with numbers nearby."""

SYNONYMS = {"sex": "gender", "gender": "sex"}
"""Another word for the column of that name."""

KINDS = {
    rf"(?<!for )(?:free )?text(?:ual)?(?: {COLUMNS})?": "text",
    rf"categor(?:ical|y|ies)s?(?: {COLUMNS})?": "category",
    rf"(?:numeric(?:al)?|continuous)(?: {COLUMNS})?": "number",
    rf"date {COLUMNS}|dates": "date",
}

PREDICTING = (
    r"(?:predict|forecast|detect|spot|distinguish)(?:e?s|t?ing|ions?)?|(?:classif|identif)(?:y|ies|"
    r"ying)|(?:estimat|diagnos|recognis)(?:es?|ing)|tell(?:s|ing)?(?! me| us| the model)"
)
ANY_MODEL = (
    r"(?:which|what|best|most accurate|compare|different|several|other|choice of|kind of|"
    r"type of)(?: \w+){0,4} (?:models?|classifiers?|regressors?|algorithms?|learners?|"
    r"methods?|approach\w*|famil\w+)|(?:models?|classifier|"
    r"algorithm)(?: \w+){0,3} best|model choice|(?:anything|nothing|"
    r"any (?:other )?\w+) (?:beats?|outperforms?)"
)
EACH_COLUMN = rf"(?:which|what)(?: \w+){{0,3}} {COLUMNS}|{COLUMNS} importances?"
FIRST_COLUMN = rf"the (?:single )?(?:best|strongest|most \w+|least \w+) (?:single )?{COLUMNS}(?<!s)"
PREDICTABLE = (
    r"how well (?:does|do)|"
    r"(?:can|could|how (?:well|accurately|good)|possible to|"
    r"able to)(?: \S+){0,8} (?:predict|classif|estimat|tell|forecast|identif|detect|"
    r"determin|diagnos|recognis|spot|"
    r"distinguish)\w*|predictable|how (?:accurate|good) (?:is|are)|be (?:told apart|"
    r"distinguished|separated)|"
    r"any (?:\w+ )?signal|^(?:predict|classify)|(?:to|is) predict\w*(?= .* at all)|"
    r"(?:build|train|fit|make|need|want)(?: me| us)? a(?: \w+)? (?:model|classifier)"
)

HINTS = {
    "scaling": r"units|ranges?|magnitudes?|same footing|comparable|cent(?:re|er)\w*",
    "imputation": r"holes|gaps|blanks?|empty|incomplete|unrecorded|absent|nulls?",
    "imbalance": (
        r"(?:im|un)?balanced|imbalance|rarer?|minority|outnumber\w*|lopsided|under ?represented"
    ),
    "pca": r"compress\w*|squeez\w+|project(?:ing|ion)|condens\w+|directions",
    "train_fraction": rf"subsampl\w+|(?:more|fewer|\d+)(?= (?!{COLUMNS})\w{{3,}}s\b)",
    "penalty": r"shrink\w*|coefficients",
    "select": r"uninformative|irrelevant|useless|weak(?:est)? \w+|handful of \w+",
    "calibration": r"probabilities|over ?confiden\w+",
}
"""Looser words. Where a goal names no step, they suggest one to offer to the user."""

COMPANY = {
    "scaling": r"put\w*|common",
    "imbalance": r"class(?:es)?",
    "pca": r"variance",
    "train_fraction": r"train\w*|enough",
    "train_rows": r"train\w*|enough",
    "polynomial": r"terms?",
    "text": r"raw|single words",
    "max_depth": r"limit\w*",
}
"""Words that add nothing to a setting once it is named."""
