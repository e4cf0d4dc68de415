import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

import evigraph
from evigraph_actors.studies.table.conditions import completed, layout, protocol
from evigraph_events.errors import InputError
from evigraph_sandbox.tables.sealing import SealedTable

TASK = "goal: g\ndata: t.csv\ntarget: y\n"
PENGUINS = Path(__file__).parents[3] / "examples/demo/penguins.csv"
IDS = {
    "text": lambda who: {"patient_id": [f"P{n:03}" for n in who]},
    "number": lambda who: {"subjectID": who},
    "unhelpful text": lambda who: {"v1": [f"{n * 7919 % 1009:x}h" for n in who]},
    "unhelpful number": lambda who: {"v1": who * 7919 % 1009},
    "none": lambda who: {},
}


def visits(noise, regression=False, subjects=40, times=1):
    """Shuffled rows, and whose each is. Nothing predicts the target of a new subject."""
    random = np.random.default_rng(0)
    who = random.permutation(
        np.repeat(np.arange(subjects), times * random.integers(5, 12, subjects))
    )
    traits = random.normal(size=(subjects, 4))[who] + random.normal(0, noise, (len(who), 4))
    frame = pd.DataFrame(traits.round(3), columns=list("abcd"))
    if regression:
        return frame.assign(
            y=random.normal(size=subjects)[who] + random.normal(0, 0.2, len(who))
        ), who
    return frame.assign(y=random.permutation(np.resize(["yes", "no"], subjects))[who]), who


@pytest.fixture
def study(load):
    def study(frame, more=""):
        frame.to_csv("t.csv", index=False)
        task = load(TASK + more)
        return task.source, completed(task.design, task.source)

    return study


@pytest.fixture
def divided(blobs):
    def divided(table, design, who):
        """The subjects that have rows on both sides of a split."""
        splitter = SealedTable(blobs.get(table.data), layout(table, design)).splitter
        splits = (splitter.split("full", seed, design.seeds) for seed in design.seeds)
        return {n for train, test in splits for n in np.intersect1d(who[train], who[test])}

    return divided


@pytest.mark.parametrize("regression", [False, True])
@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("form", IDS)
def test_subjects_stay_on_one_side(form, noise, regression, study, divided):
    frame, who = visits(noise, regression)
    table, design = study(frame.assign(**IDS[form](who)))
    # With no identifier, a row that strays far from its copies cannot be told to be one of them.
    assert len(divided(table, design, who)) <= (4 if form == "none" and noise else 0)
    assert f"groups of {table.group}" in protocol(table, design)


@pytest.mark.parametrize("form", ["text", "unhelpful text", "unhelpful number"])
def test_an_identifier_counts_though_its_rows_are_unlike(form, study):
    frame, who = visits(noise=30)
    assert [study(frame.assign(**IDS[form](who)))[0].group] == list(IDS[form](who))


@pytest.mark.parametrize("regression", [False, True])
@pytest.mark.parametrize(
    "form",
    [
        "P{who:03}_v{visit}",
        "P{who}V{visit}",
        "img/sub-{who:02}/scan{visit}.png",
        "visit{visit}-{code:x}",
        "{row}_{who}_{visit}.wav",
        "s{who}/session{half}/{row}",
        "1{who:02}{visit:02}",
        "{who:03}{visit:02}",
        "P{code}{visit:02}",
        "1{visit:02}{who:03}",
        "{code}20{visit:02}",
    ],
)
def test_a_subject_is_found_within_the_identifier_of_a_row(form, regression, study, divided):
    frame, who = visits(0.5, regression)
    visit = frame.groupby(who).cumcount()
    frame["file"] = [
        form.format(who=n, visit=v, row=row, half=v % 2, code=n * 7919 + 40_000)
        for row, (n, v) in enumerate(zip(who, visit, strict=True))
    ]
    table, design = study(frame)
    assert (table.group, divided(table, design, who)) == ("part of file", set())
    assert "file" in table.left_out
    assert study(frame, "drop_columns: [file]")[0].group == "part of file"


@pytest.mark.parametrize("classes", [2, 24])
@pytest.mark.parametrize(
    "form",
    [
        "S{row:04}",
        "{code:x}",
        "c{y}/{nth}.png",
        "B{batch}_{row}",
        "c{y}_b{lot}_{row}",
        "{lot}-{row}",
        "1{row:03}",
        "1{y:02}{nth:03}",
        "1{lot:02}0{digit}",
    ],
)
def test_a_class_or_a_batch_within_an_identifier_is_no_subject(form, classes, study):
    random, y = np.random.default_rng(0), np.repeat(np.arange(classes), 480 // classes)
    batch = random.integers(30, size=480)
    features = random.normal(size=(480, 4)) + random.normal(size=(classes, 4))[y]
    frame = pd.DataFrame(features, columns=list("abcd")).assign(y=[f"c{n}" for n in y])
    frame["a"] += random.normal(0, 3, 30)[batch]
    frame["sample_id"] = [
        form.format(
            row=n,
            y=y[n],
            nth=n % (480 // classes),
            batch=batch[n],
            lot=n // 10,
            digit=n % 10,
            code=n * 7919**3,
        )
        for n in range(480)
    ]
    assert study(frame)[0].group is None


def test_a_trait_that_is_fixed_for_each_subject_groups_and_stays_a_feature(study, divided, blobs):
    frame, who = visits(noise=30)
    frame["height"] = 1.5 + who * 37 % 41 / 100
    table, design = study(frame)
    assert divided(table, design, who) == set()
    stored = pd.read_parquet(io.BytesIO(blobs.get(table.data)))
    assert "height" in [column.name for column in table.features]
    assert stored["height"].tolist() == pytest.approx(frame["height"].tolist())


def test_dropping_the_identifier_keeps_the_groups_and_keeping_it_does_not(study):
    frame, who = visits(noise=30)
    frame["patient_id"] = who
    assert study(frame, "drop_columns: [patient_id]")[0].group == "patient_id"
    assert study(frame, "keep_columns: [patient_id]")[0].group is None
    assert study(frame)[0].left_out == {"patient_id": "tells which rows belong together"}
    assert evigraph.estimate("task.yaml").group == "patient_id"


def test_repeated_measures_are_known_by_their_layout(study):
    week, random = np.tile(np.arange(12), 20), np.random.default_rng(0)
    chick = np.repeat(np.arange(20), 12)
    frame = pd.DataFrame({"chick": chick, "week": week, "y": week * random.normal(9, 1, 20)[chick]})
    assert study(frame)[0].group == "chick"


@pytest.mark.parametrize("regression", [False, True])
def test_subjects_with_no_identifier_are_known_where_their_visits_start_again(
    regression, study, divided
):
    frame, who = visits(0.7, regression)
    frame, who = frame.iloc[np.argsort(who)].reset_index(drop=True), np.sort(who)
    frame["month"] = 3 * frame.groupby(who).cumcount()
    table, design = study(frame)
    assert (table.group, divided(table, design, who)) == ("runs of month", set())
    assert study(frame, "keep_columns: [month]")[0].group != "runs of month"


def test_a_grid_of_settings_or_a_cycle_in_independent_rows_has_no_subjects(study):
    random = np.random.default_rng(0)
    grid = pd.MultiIndex.from_product([range(6), range(5), range(4)], names=list("abc"))
    frame = grid.to_frame(index=False).eval("y = 9 * a + 3 * b + c / 9")
    assert study(frame.assign(y=frame["y"] + random.normal(0, 1, 120)))[0].group is None
    frame = pd.DataFrame(random.normal(size=(300, 3)), columns=list("aby")).eval("y = y + 2 * a")
    assert study(frame.sort_values("y").assign(fold=np.arange(300) % 5))[0].group is None


@pytest.mark.parametrize("regression", [False, True])
@pytest.mark.parametrize("form", [form for form in IDS if form != "none"])
def test_too_few_subjects_are_refused(form, regression, study):
    frame, who = visits(0.5, regression, subjects=8, times=4)
    with pytest.raises(InputError, match=r"has 8 values.*too few to test on new ones"):
        study(frame.assign(**IDS[form](who)))


@pytest.mark.parametrize("noise", [0.5, 30])
@pytest.mark.parametrize("regression", [False, True])
def test_what_may_be_subjects_or_a_category_is_for_the_user_to_say(noise, regression, study):
    frame, who = visits(noise, regression, subjects=20, times=4)
    frame["place"] = [f"N{n}" for n in who]
    if not regression:
        frame.loc[::7, "y"] = frame["y"].map({"yes": "no", "no": "yes"})
    with pytest.raises(InputError, match=r'"place" has 20 .*`group: place`.*`keep_columns`'):
        study(frame)
    for answer in ("keep_columns: [place]", "group: none"):
        table = study(frame, answer)[0]
        assert table.group != "place" and "place" in [column.name for column in table.features]
    options = {"data": "t.csv", "target": "y"}
    assert evigraph.estimate("Any signal?", **options, group="place").group == "place"
    assert evigraph.estimate("Any signal?", **options, group="none").group is None


def test_a_category_that_the_result_does_not_hang_on_is_not_asked_about(study):
    random, town = np.random.default_rng(0), np.arange(600) % 25
    wealth = random.normal(size=25)[town] + random.normal(0, 0.3, 600)
    frame = pd.DataFrame({"town": [f"t{n}" for n in town], "wealth": wealth})
    table = study(frame.assign(y=wealth + random.normal(0, 0.4, 600)))[0]
    assert (table.group, table.left_out) == (None, {})


@pytest.mark.parametrize("regression", [False, True])
@pytest.mark.parametrize("form", ["first row", "site and number", "birthday"])
def test_subjects_that_no_column_names_in_full_stay_on_one_side(form, regression, study, divided):
    frame, who = visits(0.5, regression)
    frame, who = frame.iloc[np.argsort(who)].reset_index(drop=True), np.sort(who)
    names = pd.Series([f"P{n}" for n in who])
    columns = {
        "first row": {"patient": names.mask(names.duplicated())},
        "site and number": {"site": [f"S{n // 8}" for n in who], "nr": who % 8 + 1},
        "birthday": {"born": pd.to_datetime(who * 7919 % 10_007, unit="D")},
    }
    assert divided(*study(frame.assign(**columns[form])), who) == set()


@pytest.mark.parametrize("by_subject", [False, True])
def test_an_identifier_that_is_often_blank_is_refused(by_subject, study):
    frame, who = visits(0.5)
    blank = (who if by_subject else frame.index) % 4 == 0
    with pytest.raises(InputError, match=f"where it is blank .{blank.sum()} rows"):
        study(frame.assign(patient_id=np.where(blank, np.nan, who)))


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits", "diabetes"])
def test_real_tables_of_independent_rows_are_split_by_row(name, study):
    frame = getattr(datasets, f"load_{name}")(as_frame=True).frame
    assert study(frame.rename(columns={"target": "y"}))[0].group is None


@pytest.mark.parametrize("target", ["Sex", "Species", "Body Mass (g)"])
def test_penguins_are_split_by_row(target, study):
    assert study(pd.read_csv(PENGUINS).rename(columns={target: "y"}))[0].group is None


def test_copies_of_the_target_are_no_subjects(study):
    random, rows = np.random.default_rng(0), np.arange(480)
    city, age = rows % 12, random.integers(18, 80, 480)
    y = (random.normal(0, 9, 12)[city] + age / 2 + random.normal(0, 3, 480)).round()
    frame = pd.DataFrame({"city": [f"c{n}" for n in city], "age": age, "y": y}).sort_values("age")
    bands = pd.qcut(frame["y"], 12, labels=list("qwertyuiopas"))
    assert (
        study(frame.assign(twice=2 * frame["y"], band=bands), "keep_columns: [city]")[0].group
        is None
    )
    assert study(frame.assign(y=frame["city"].str.upper()))[0].group is None


def test_classes_that_look_like_one_number_stay_apart(study):
    frame = visits(noise=30)[0][:300].assign(y=["3.1", "3.10", "3.9"] * 100)
    assert study(frame)[0].class_counts == (100, 100, 100)


@pytest.mark.parametrize(("classes", "features", "spread"), [(20, 8, 0.2), (40, 6, 0.1)])
def test_well_separated_classes_are_no_near_copies(study, classes, features, spread):
    points, y = datasets.make_blobs(
        30 * classes, features, centers=classes, cluster_std=5 * spread, random_state=0
    )
    frame = pd.DataFrame(points).add_prefix("x").assign(y=[f"c{n}" for n in y])
    assert study(frame)[0].group is None
