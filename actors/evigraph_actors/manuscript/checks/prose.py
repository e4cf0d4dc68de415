"""Check one sentence: its values first, then the differences and comparisons between them."""

from dataclasses import dataclass, field

from evigraph_actors.manuscript.checks import noise
from evigraph_actors.manuscript.checks.attribution import Attribution, Choice, Reading
from evigraph_actors.manuscript.checks.claims import read_claims
from evigraph_actors.manuscript.checks.comparisons import Judge
from evigraph_actors.manuscript.checks.differences import (
    Pair,
    check_difference,
    is_plausible,
    read_difference,
)
from evigraph_actors.manuscript.checks.lexicon import METRIC
from evigraph_actors.manuscript.checks.metrics import UNITS, family_of
from evigraph_actors.manuscript.checks.naming import Usage
from evigraph_actors.manuscript.checks.phrases import (
    ACHIEVES,
    ARTICLE,
    HEDGE,
    MEASURE,
    METHOD,
    REPLICATE,
    REPORTS,
    either,
)
from evigraph_actors.manuscript.checks.report import Place
from evigraph_actors.manuscript.checks.roles import Role, roles_in
from evigraph_actors.manuscript.checks.scales import Figure, figure_at, scales
from evigraph_actors.manuscript.checks.sentence import THAN, Group, Run, Sentence
from evigraph_actors.manuscript.checks.significance import significance_claims, stated_alpha
from evigraph_actors.manuscript.checks.strangers import stranger
from evigraph_actors.manuscript.checks.trends import check_changes, check_trends
from evigraph_actors.manuscript.checks.values import Value, Values

_SPECULATES = either(
    r"""may might could would should can will whether if \? expect~ hypothes\w{2,6} predicted
    predicts often typically usually sometimes tend~ known believed thought assum~ suppos~ ask~ aim~
    future likely unlikely inconclusive unclear necessarily claim~ occasionally"""
)
_OURS = f"L|we|our|here|it|its|best|methods?|models?|approach|results?|{ACHIEVES}"
_OTHERS_WORK = (
    r"et al|(?:prior|previous|earlier|published|original|related) (?:\w+ )?"
    r"(?:work|stud\w+|papers?|results?|reports?)|literature"
    r"|⟦⟧ (?:\w+ )?(?:report|show|f[io]u?nd|obs)\w*"
    r"|(?:reported|shown|found) (?:by|in) ⟦⟧|(?:is|are) reported to"
    r"|state - of - the - art (?:is|of)"
)


def _is_tied(sentence: Sentence, metric: Group, run: Run) -> bool:
    first, last = run.indices[0], run.indices[-1]
    if metric.first > last:
        return metric.first <= last + 3
    link = rf"(?:(?:of|for|on) (?:\S+ ){{1,6}})?(?:\w+ )?(?:of|to|at|[=:(]|{REPORTS})? ?{HEDGE}"
    return sentence.between(metric.last, first, link) or sentence.has("L", sentence.clause(first))


@dataclass
class Prose:
    attribution: Attribution
    values: Values
    usage: Usage
    place: Place
    background: bool
    """It stands in a section where cited sentences are about the cited work."""
    known: list[Reading] = field(default_factory=list)
    pair: Pair | None = None

    def check(self) -> None:
        sentence = self.attribution.sentence
        roles = [(run, role) for run, role in roles_in(sentence) if role is not Role.SETUP]
        is_ours = sentence.of(self.values.lexicon.subject or METRIC) and not self.background
        cited = not is_ours and sentence.has("⟦⟧" if self.background else r"N .*⟦⟧")
        if (cited or sentence.has(_OTHERS_WORK)) and not sentence.has("(?:we|our|here)"):
            for run, _ in roles:
                self._unknown(run, "it is about other work")
            return
        for wanted, check in (
            ((Role.VALUE, Role.UNCLEAR, Role.SPREAD), self._values),
            ((Role.DIFFERENCE,), self._differences),
        ):
            for run, role in roles:
                if role in wanted:
                    check(run, role)
        if len(self.known) == 2 and self.known[0][METRIC] == self.known[1][METRIC]:
            self.pair = self.pair or (self.known[0], self.known[1])
        self.attribution.context.pair = self.pair or self.attribution.context.pair
        self._claims()
        check_changes(self.attribution, self.place)
        check_trends(self.attribution, self.values, self.place)
        for run, role in roles:
            if role in (Role.INTERVAL, Role.P_VALUE):
                self._uncertainty(run, role)
        self.attribution.context.pair = self.pair or self.attribution.context.pair

    def _unknown(self, run: Run, reason: str) -> None:
        for index in run.indices:
            self.place.unknown(self.attribution.sentence.words(index, index), reason)

    def _values(self, run: Run, role: Role) -> None:
        sentence = self.attribution.sentence
        anchored = self.attribution.context.seen.keys() - {METRIC} or sentence.has(_OURS)
        sure = role is not Role.UNCLEAR and bool(anchored)
        for index in run.indices:
            scope = self._scope(run, index)
            if sure and self._is_absent(index, scope):
                continue
            scope[METRIC] = self._measurable(scope[METRIC], index)
            statistics = ("spread",) if role is Role.SPREAD else self._statistics(run, index)
            value = Value(figure_at(sentence, index), scope, statistics, self.usage.spreads)
            if reading := self.values.check(value, self.place, sure=sure):
                self.known += [reading] if statistics[0] == "mean" else []

    def _scope(self, run: Run, index: int) -> dict[str, Choice]:
        attribution, sentence = self.attribution, self.attribution.sentence
        scope, lexicon = attribution.scope(index), attribution.lexicon
        first, place = run.indices[0], run.indices.index(index)
        is_other = (
            (run.link == "to" and place == 0)
            or (run.link == "vs" and place > 0)
            or (
                len(run.indices) == 1
                and sentence.before(first, rf"(?:{THAN}|from) {ARTICLE}{HEDGE}")
            )
        )
        others = [attribution.scope(each) for each in run.indices if each != index]
        told_apart = any(other != scope for other in others)
        attached = {
            g.slot for g in sentence.groups if attribution.follows_number(g) and g.first > index
        }
        if run.link == "range" or (others and not told_apart and run.link == "and"):
            free = [slot for slot in scope if len(scope[slot].values) != 1 or not sentence.of(slot)]
            return scope | {s: attribution.guess(s) for s in free if s and not sentence.of(s)}
        if is_other and not told_apart and (others or not attached):
            # What it is compared with goes unnamed, so one factor is at some other level.
            factors = [f for f in lexicon.evidence.factors if f not in lexicon.settings]
            varied = [f for f in factors if f == lexicon.subject or not sentence.of(f)]
            if not any(group.compared and group.last < index for group in sentence.groups):
                scope |= {f: attribution.guess(f, attribution.comparators(f)) for f in varied}
            scope |= {
                f: attribution.unstated(f, index) for f in lexicon.settings if not sentence.of(f)
            }
        factor = lexicon.subject
        # In "adding it to A takes the loss from x to y", A is where the change starts.
        is_end = run.link == "to" and place and not told_apart
        if factor and is_end and self.values.fits_any(Value(figure_at(sentence, first), scope)):
            scope[factor] = attribution.guess(factor, scope[factor].values)
        if figure_at(sentence, index).is_bound:
            for at, found in sentence.find(
                rf"(?:all|every|each|no|none of) (?:\w+ ){{0,2}}{METHOD}"
            ):
                named = sentence.tokens[at + found[0].count(" ") - 1].name
                if (
                    (factor := named.slot if named else lexicon.subject)
                    and not sentence.of(factor)
                    and not sentence.has("other|except|but|remaining")
                ):
                    scope[factor] = Choice(lexicon.values(factor), every=True)
        return scope

    def _is_absent(self, index: int, scope: dict[str, Choice]) -> bool:
        """A result for a metric, method or data set that the files do not hold."""
        sentence, lexicon = self.attribution.sentence, self.attribution.lexicon
        text = sentence.words(index, index)
        unit = figure_at(sentence, index).quantity.unit
        is_foreign = unit in UNITS and not any(scales(lexicon, m, unit) for m in lexicon.measured)
        if is_foreign and scope[METRIC].values and not scope[METRIC].firm:
            slot, name = METRIC, UNITS[unit][0]
        elif not scope[METRIC].values:
            lacking = [g for g in sentence.of(METRIC) if not g.values] or sentence.of(METRIC)
            group = min(lacking, key=lambda each: abs(each.first - index))
            name = sentence.words(group.first, group.last)
            other_kind = unit in UNITS and UNITS[unit][0] != family_of(name)
            if other_kind or not _is_tied(sentence, group, sentence.run_of(index)):
                self.place.unknown(text, "nothing ties it to a metric that the results hold")
                return True
            doubtful = lexicon.measured if self.usage.is_familiar(name) else lexicon.unnamed(METRIC)
            trial = Value(
                figure_at(sentence, index), scope | {METRIC: Choice(doubtful, firm=False)}
            )
            if self.values.fits_any(trial):
                scope[METRIC] = trial.scope[METRIC]
                return False
            slot = METRIC
        elif found := stranger(self.attribution, index, self.usage):
            slot, name, certain = found
            scope[slot] = self.attribution.guess(slot)
            if not certain and self.values.fits_any(Value(figure_at(sentence, index), scope)):
                return False
            if lexicon.unnamed(slot):
                return False
        else:
            return False
        problem = f'{text} is reported for "{name}", which the results do not hold'
        self.place.wrong("absent", problem, f"one of: {', '.join(lexicon.values(slot)[:12])}")
        return True

    def _measurable(self, choice: Choice, index: int) -> Choice:
        """A number in seconds is not the accuracy that was named before it."""
        sentence, lexicon = self.attribution.sentence, self.attribution.lexicon
        unit = figure_at(sentence, index).quantity.unit
        tied = sentence.after(index, "M") or sentence.before(index, rf"M (?:of|is|was) {HEDGE}")
        own = [metric for metric in choice.values if scales(lexicon, str(metric), unit)]
        shares = unit == "%" and all(lexicon.families[str(metric)] == "loss" for metric in own)
        unnamed = sentence.before(index, rf"(?:{ACHIEVES}|has) an? (?:[^M ]+ ){{1,3}}of {HEDGE}")
        unnamed = unnamed or sentence.before(index, rf"{MEASURE} of {ARTICLE}L (?:is|was) {HEDGE}")
        if tied or (own and not shares and not unnamed):
            return choice
        return self.attribution.guess(METRIC, tuple(own))

    def _statistics(self, run: Run, index: int) -> tuple[str, ...]:
        sentence = self.attribution.sentence
        clause = sentence.clause(index)
        previous = max(
            (i for i in clause if i < run.indices[0] and sentence.keys[i] == "N"), default=-1
        )
        near = range(max(clause.start, previous + 1), min(run.indices[-1] + 7, clause.stop))
        one = rf"(?:\S+ ){{0,3}}{REPLICATE}"
        single = rf"(?:single|individual|one|lucky|luckiest|some) (?:\w+ )?{REPLICATE}|seed N"
        lead = range(near.start, index)
        if sentence.before(index, rf"(?:mean|average)(?: M)? (?:of|is|was) {HEDGE}"):
            return ("mean",)
        for kind in ("best", "worst"):
            if sentence.has(rf"{kind} {one}", near):
                return (kind,) if sentence.has(rf"{kind} {one}", lead) else (kind, "mean")
        if sentence.has(single, clause) or (run.link == "range" and sentence.has(REPLICATE)):
            return "mean", "any"
        singled_out = sentence.has(REPLICATE) and sentence.has(r"peak\w*|most \w+ble|\w+iest")
        if singled_out or sentence.has(
            r"maximum|minimum|max|min|as (?:high|low) as|up to|at best", lead
        ):
            return "mean", "best", "worst"
        if sentence.has(r"wrong(?:ly)?|incorrect(?:ly)?|fails on|misses|errs", clause):
            return "mean", "complement"
        is_listed = sentence.has("median", range(clause.start, index)) and not sentence.has("mean")
        if sentence.has("median", lead) or is_listed:
            return "median", "mean"
        return self.usage.statistics

    def _differences(self, run: Run, _: Role) -> None:
        for index in run.indices:
            difference = read_difference(self.attribution, index, self.known)
            # A metric can itself be a difference: "within 3% of the optimum".
            value = Value(Figure(difference.figure.quantity), self.attribution.scope(index))
            if (
                value.figure.quantity.unit not in ("points", "times")
                and all(choice.firm for slot, choice in value.scope.items() if slot != METRIC)
                and self.values.fits_any(value)
                and not is_plausible(difference, self.values)
            ):
                self.values.check(value, self.place)
            else:
                self.pair = check_difference(difference, self.values, self.place) or self.pair

    def _claims(self) -> None:
        attribution, sentence = self.attribution, self.attribution.sentence
        plain, tested = significance_claims(attribution, read_claims(attribution))
        for claim in (*plain, *tested):
            if sentence.has(
                _SPECULATES, range(sentence.clause(claim.index).stop)
            ) and not sentence.has("as (?:we )?(?:expected|predicted)"):
                continue
            judge = Judge(claim, attribution, self.values, self.known, stated_alpha(sentence))
            self.pair = judge.judge(self.place) or self.pair

    def _uncertainty(self, run: Run, role: Role) -> None:
        sentence = self.attribution.sentence
        figures = [figure_at(sentence, index) for index in run.indices]
        if role is Role.P_VALUE and figures[0].is_bound:
            return
        pair = self.pair or self.attribution.context.pair
        left, right = (self.values.sample(side) for side in pair) if pair else (None, None)
        candidates: list[tuple[float, ...]] = []
        if role is Role.P_VALUE and left and right:
            candidates = [(p / sides,) for p in noise.p_values(left, right) for sides in (1, 2)]
        elif role is Role.INTERVAL:
            samples = [
                (r, s.by_replicate().values()) for r in self.known if (s := self.values.sample(r))
            ]
            series = [(reading, list(each)) for reading, each in samples]
            if pair and left and right:
                gaps = noise.paired_gaps(left, right)
                series += [(pair[0], gaps), (pair[0], [-gap for gap in gaps])]
            candidates = [
                ((middle := sum(numbers) / len(numbers)) * k - half * k, (middle + half) * k)
                for reading, numbers in series
                for half in noise.half_widths(numbers, 0.9 if "90%" in self.place.quote else 0.95)
                for k in scales(
                    self.values.lexicon, str(reading[METRIC]), figures[-1].quantity.unit
                )
            ]
        words = sentence.words(run.indices[0], run.indices[-1])
        if any(all(f.fits(n) for f, n in zip(figures, each, strict=False)) for each in candidates):
            self.place.right(words, "Student's t on the replicates")
        else:
            self.place.unknown(words, "Student's t does not give it; another method may")
