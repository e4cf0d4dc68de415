"""State machines that drive the real `decide`, roles and fold, and check every event."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from evigraph import testing
from evigraph.testing.strategies import faulty_roles, noisy_cell
from evigraph_actors.engine import next_batch, replay
from evigraph_events.blobs import Blobs
from evigraph_events.catalogue import RunResumed
from evigraph_events.effects import Failed
from evigraph_events.invariants import INVARIANTS, moments
from evigraph_events.task import Settings
from tests.support import scripted
from tests.support.simulations import BARE, cell, own_code, run_bare_goal

MOST_EVENTS = 5000


def hostile_model(draw):
    """Mostly sound, and otherwise malformed, out of scope, objecting or refusing."""

    def model(prompt):
        title = prompt.schema["title"]
        good = scripted.reply(title, prompt.user)
        bad = ["", "{", "[]", json.dumps({**good, "node": {"id": "G1", "delete": True}})]
        if title == "Opinions":
            nodes = [opinion["node"] for opinion in good["opinions"]]
            bad += [json.dumps(scripted.opinions(prompt.user, **{n: "No."})) for n in nodes * 4]
            bad.append(json.dumps({"opinions": [{"node": "P1", "objection": "Rewrite it."}]}))
        if title == "Verification":
            bad.append(json.dumps({"objections": ["It is wrong."], "unmet": [9]}))
            bad.append(json.dumps({"objections": ["It is wrong."]}))
        if title == "Proposal":
            bad.append(json.dumps({**good, "prediction": "__import__('os')"}))
        is_bad = draw(st.integers(0, 1 if title == "Opinions" else 6)) == 1
        return draw(st.sampled_from(bad)) if is_bad else json.dumps(good)

    return model


class HostileWorld(RuleBasedStateMachine):
    """One step of the run at a time, in a world that turns against it and then relents."""

    @initialize(budget=testing.budgets(), bare=st.booleans())
    def start(self, budget, bare):
        self.run = (
            testing.Simulation(BARE, Settings("scripted", budget, offline=True), Blobs())
            if bare
            else own_code(budget=budget)
        )
        self.checked, self.moments = 0, moments(self.run.events)

    @rule(data=st.data(), steps=st.integers(1, 12))
    def drive_to_end(self, data, steps):
        run = self.run

        def unreliable(condition, seed):
            return Failed("boom") if (condition, seed) == doomed else cell(condition, seed)

        doomed = {"estimator": "middle", "noise": "normal"}, data.draw(st.integers(0, 30))
        for _ in range(steps):
            if batch := next_batch(run.state, run.blobs, faulty_roles(data.draw)):
                run.append(*batch)
            elif run.state.status == "running":
                for outcome in run.perform(unreliable, hostile_model(data.draw)):
                    run.append(*outcome)

    @precondition(lambda self: self.run.state.status == "incomplete")
    @rule(budget=testing.budgets())
    def resume_with_another_budget(self, budget):
        self.run.append(RunResumed(Settings(self.run.state.settings.model, budget, offline=True)))

    @invariant()
    def every_event_keeps_every_invariant(self):
        while self.checked < len(self.run.events):
            moment, self.checked = next(self.moments), self.checked + 1
            assert not [message for holds in INVARIANTS for message in holds(moment)]

    def teardown(self):
        if hasattr(self, "run"):
            self.run.run(cell, scripted.simulated())
            self.every_event_keeps_every_invariant()
            assert self.run.state.status in ("ready", "incomplete")


TestHostileWorld = HostileWorld.TestCase
TestHostileWorld.settings = settings(max_examples=40, stateful_step_count=20)


@settings(max_examples=150)
@given(testing.runs())
def test_runs_with_faulty_builders_and_repairers_end_and_keep_the_invariants(run):
    testing.check(run.events)
    assert run.state.status in ("ready", "incomplete")
    assert bool(run.state.research.papers) == (run.state.status == "ready")


@settings(max_examples=40)
@given(testing.runs(st.just(BARE), hostile_model, faults=False))
def test_runs_with_a_hostile_model_end_keep_the_invariants_and_replay(run):
    testing.check(run.events)
    assert len(run.events) < MOST_EVENTS
    batches, batch = [], []
    for event in run.events:
        batch.append(event)
        if not event.left:
            batches, batch = [*batches, batch], []
    replayed = replay(batches, run.blobs)
    assert replayed.difference is None
    assert replayed.state.state_hash == run.state.state_hash


@settings(max_examples=15)
@given(st.randoms(use_true_random=False), st.integers(0, 3))
def test_the_order_in_which_effects_finish_does_not_change_the_state(shuffler, seed):
    world = noisy_cell(seed, 0.0, ["error"])
    in_order = run_bare_goal(world)
    shuffled = testing.Simulation(BARE, in_order.state.settings, Blobs()).run(
        world, scripted.simulated(), order=lambda done: shuffler.sample(done, len(done))
    )
    assert shuffled.state.state_hash == in_order.state.state_hash
