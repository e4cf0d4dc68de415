"""What a run that stopped short must look like."""


def assert_no_paper(run, *reasons):
    assert run.status == "incomplete", run.status
    assert all(reason in run.reason for reason in reasons), run.reason
    assert not list(run.folder.glob("paper.*"))
