"""Pictures that cells save, on their way from the task to the log."""

import io
import itertools
import os
from pathlib import Path

import pytest
from PIL import Image

import evigraph
from evigraph_actors.effects.cells.pictures import PictureChoice
from evigraph_actors.steps import execution
from evigraph_events.effects import CellsRequested, Failed, Measured
from evigraph_events.errors import InputError
from tests.support.folders import TASK

CODE = """import os, random, time
from PIL import Image, PngImagePlugin

def run(method, seed, out):
    image = Image.new("RGB", (40, 20), (len(method), seed, 0))
    image.putpixel((1, 1), tuple(os.urandom(3)))
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Comment", os.environ.get("SERVICE_TOKEN", "a remark"))
    %s
    return {"score": random.Random(f"{method}{seed}").gauss(0, 1)}
"""
SAVE = 'image.save("map.png", pnginfo=notes)'


def start(folder, saving=SAVE, more="pictures: map.png\n", seeds="3", out="run", **options):
    (folder / "experiment.py").write_text(CODE % saving)
    (folder / "task.yaml").write_text(TASK.replace("%d", seeds) + more)
    # What appears beside the code is part of the cache's key.
    out = Path(os.environ["EVIGRAPH_HOME"], "runs", out)
    return evigraph.run(folder / "task.yaml", out=out, **{"ray": "off"} | options)


def pictures(run):
    return run.state.research.evidence[-1].pictures


def image(run, picture):
    return Image.open(io.BytesIO(run.blobs.get(picture.image)))


def shown(run):
    """Each picture's method and seed, which its colour must bear out."""
    found = [(x.condition["method"], x.seed) for x in pictures(run)]
    colours = [image(run, x).getpixel((0, 0))[:2] for x in pictures(run)]
    assert colours == [(len(method), seed) for method, seed in found]
    return found


def test_the_first_seed_that_did_not_fail_is_shown_also_cached_and_on_ray(tmp_path, monkeypatch):
    monkeypatch.delenv("KMP_INIT_AT_FORK", raising=False)
    saving = f'{SAVE}\n    if (method, seed) == ("wide", 0): return {{"score": float("nan")}}'
    more = "pictures: {map.png: Where it errs.}\non_failure: exclude\n"
    first = start(tmp_path, saving, more, "4")
    monkeypatch.setenv("KMP_INIT_AT_FORK", "FALSE")  # As an import of scikit-learn does.
    cached = start(tmp_path, saving, more, "4", "cached")
    on_ray = start(tmp_path, saving, more, "4", "on_ray", ray="local", cache=False)
    for run in (first, cached, on_ray):
        assert run.status == "ready", run.reason
        assert shown(run) == [("plain", 0), ("wide", 1)]
        assert run.state.state_hash == first.state.state_hash
    assert cached.state.spent.cached_evidence == 7
    assert pictures(cached) == pictures(first) != pictures(on_ray)
    assert b"a remark" not in first.blobs.get(pictures(first)[0].image)
    assert evigraph.replay(first).faithful and evigraph.verify(first).ok


def test_a_cached_cell_whose_picture_was_not_kept_runs_again_when_it_comes_first(tmp_path):
    start(tmp_path)
    later = start(tmp_path, seeds="[2, 1, 0]", out="later")
    assert later.state.spent.cached_evidence >= 2
    assert shown(later) == [("plain", 2), ("wide", 2)]


def test_added_seeds_bring_only_the_pictures_that_are_lacking(tmp_path):
    saving = f'{SAVE}\n    assert method == "plain" or seed > 2'
    run = start(tmp_path, saving, "pictures: map.png\non_failure: {score: 0}\n")
    assert shown(run) == [("plain", 0)]
    run = evigraph.resume(run, seeds=6, ray="off")
    assert shown(run) == [("plain", 0), ("wide", run.state.research.evidence[-1].seeds[3])]


def test_a_run_that_was_stopped_by_its_budget_gets_its_pictures_on_resume(tmp_path):
    run = start(tmp_path, more="pictures: map.png\nbudget: {cells: 1}\n")
    assert run.status == "incomplete"
    run = evigraph.resume(run, budget={"cells": 99}, ray="off")
    assert shown(run) == [("plain", 0), ("wide", 0)]


def test_count_and_size_are_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(execution, "PICTURES_KEPT", 3)
    saving = 'image.resize((4000, 2000)).save(out / "photo.jpg"); os.mkdir("a")\n'
    saving += '    Image.new("I;16", (9, 9), 2**15).save("a/grey.png")'
    run = start(tmp_path, saving, "pictures: [photo.jpg, a/grey.png]\n")
    photo, grey = (image(run, picture) for picture in pictures(run))
    assert (photo.format, photo.size) == ("JPEG", (800, 400))
    assert grey.getpixel((0, 0)) == (128, 128, 128, 255)


@pytest.mark.parametrize(
    ("saving", "more", "message"),
    [
        ("pass", "", "the cell saved no map.png"),
        ("pass", "inputs: [map.png]", "the cell saved no map.png"),
        ('os.symlink("{folder}/map.png", out / "map.png")', "", "the cell saved no map.png"),
        ('image.save("map.png", "GIF")', "", "map.png is no readable PNG or JPEG"),
        (f'{SAVE}; os.truncate("map.png", 90)', "", "map.png is no readable PNG or JPEG"),
        ('Image.new("1", (6000, 6000)).save("map.png")', "", "over 25,000,000 pixels"),
        (SAVE, "env: [SERVICE_TOKEN]", "map.png holds a secret"),
    ],
)
def test_a_cell_without_a_sound_picture_fails(tmp_path, monkeypatch, saving, more, message):
    if "env" in more:
        monkeypatch.setenv("SERVICE_TOKEN", "Zk3q9Vt7LmW2xP8dRb5N")
    Image.new("RGB", (4, 4)).save(tmp_path / "map.png")
    run = start(tmp_path, saving.format(folder=tmp_path), f"pictures: map.png\n{more}")
    assert run.status == "incomplete" and message in run.reason
    assert not any(each.pictures for each in run.state.research.executions.values())


def test_a_picture_left_by_a_run_by_hand_is_not_in_the_way(tmp_path):
    Image.new("RGB", (4, 4)).save(tmp_path / "map.png")
    assert shown(start(tmp_path)) == [("plain", 0), ("wide", 0)]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("map.svg", "PNG or JPEG"),
        ("../map.png", "PNG or JPEG"),
        ("[a.png, b.png, c.png, d.png, e.png]", "may hand in 4"),
    ],
)
def test_a_name_that_cannot_be_a_picture_is_refused_before_any_cell(tmp_path, names, message):
    with pytest.raises(InputError, match=rf"task.yaml:10: .*{message}"):
        start(tmp_path, more=f"pictures: {names}\n")


def test_the_first_sound_seed_is_kept_in_whatever_order_cells_end(finished):
    study = finished.state.research.evidence[0].study
    request = CellsRequested("", "full", study, ({"method": "wide"},), (0, 1, 2, 3), pictured=(0,))
    outcomes = [Failed("no"), Measured(({},)), *[Measured(({"score": 1.0},))] * 2]
    for order in itertools.permutations(range(4)):
        choice = PictureChoice(request)
        for index in order:
            choice.note(index, outcomes[index])
        assert choice.may_show(2) and not choice.may_show(3)
