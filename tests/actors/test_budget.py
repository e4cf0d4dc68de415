import pytest

from evigraph.testing import check
from evigraph_events.catalogue import RunResumed
from tests.support import scripted
from tests.support.simulations import cell, run_bare_goal


@pytest.mark.parametrize("share", [0, 0.3, 0.6, 0.95])
@pytest.mark.parametrize("name", ["model_calls", "tokens", "usd", "cells"])
def test_no_limit_is_passed_and_raising_it_ends_as_if_it_had_not_been_there(name, share):
    def spent(run):
        total = run.state.spent
        return getattr(total, name, total.prompt_tokens + total.completion_tokens)

    whole = run_bare_goal()
    limit = type(spent(whole))(spent(whole) * share)
    run = run_bare_goal(budget={name: limit})
    assert spent(run) <= limit
    assert f"--budget {name}=N" in run.state.reason
    check(run.events)
    run.append(RunResumed(whole.state.settings))
    run.run(cell, scripted.simulated())
    assert (run.state.state_hash, spent(run)) == (whole.state.state_hash, spent(whole))
