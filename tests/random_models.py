"""Random valid models, for property tests."""

import math
from dataclasses import dataclass, replace
from datetime import date, datetime

from rulec.analyze.edge_rows import edge_rows
from rulec.errors import RulecError
from rulec.model.decisions import Decision, Example, Hit, Model
from rulec.model.evaluator import decide
from rulec.model.inputs import TRIMMED_CHARACTERS, Domain, Input, Output
from rulec.model.rules import Condition, Counts, Ref, Rule, merged
from rulec.model.sets import any_known, anything, compared, one_of, only_missing
from rulec.model.types import INT64_MAX, INT64_MIN, Type

PLAIN_VALUES = {
    Type.TEXT: ["north", "south", "east", "west", "islands", "abroad"],
    Type.NUMBER: [-2.5, 0.0, 0.1, 1.0, 2.0, 7.25, 80.0, 30000.0],
    Type.INTEGER: [-3, 0, 1, 2, 3, 5, 18, 120],
    Type.BOOLEAN: [False, True],
    Type.DATE: [date(1969, 12, 31), date(2000, 2, 29), date(2027, 1, 31), date(2027, 2, 1)],
    Type.DATETIME: [
        datetime(1999, 12, 31, 23, 59, 59),
        datetime(2027, 1, 31),
        datetime(2027, 1, 31, 8, 30),
        datetime(2027, 1, 31, 8, 30, 0, 250001),
    ],
}
EXTREME_VALUES = {
    Type.NUMBER: [
        *(1.0000001, 1.0000002, 1e-12, 2e-12, 0.1 + 0.2, 1 / 3, math.nextafter(1.0, 2)),
        *(2.0**53, 16777217.0, 1e22, 1e300, -1e300, 1e-300),
    ],
    Type.INTEGER: [2**31, 2**53, 2**53 + 1, -(2**53) - 1, INT64_MAX - 1, INT64_MIN + 1],
}
AWKWARD_TEXT = [
    *("a,b", "it's", 'say "x"', "back\\slash", "${x}", "%s", "--", "*/", '"""', "two\nlines"),
    *("🙂", "a", "A", "á", "a ", " a", "01234", "1234", "NA", "None", "null", "true", "-"),
    *("=1+1", "<script>", "{{x}}", ":name", "?", "100%", "ends\\", "ß", "ss", "tab\there"),
]
PLAIN_NAMES = ["age", "income", "region", "score", "joined", "visits", "plan", "owner"]
AWKWARD_NAMES = [
    *("1st", "a b", "a-b", "a_b", "x=y", "class", "order", "if", "rule", "prediction"),
    *("back`tick", 'quo"te', "it's", "größe", "a.b", "row", "100%", "select"),
]
NUMERIC = (Type.NUMBER, Type.INTEGER)


@dataclass(frozen=True)
class Features:
    """What a model may have. No single model has it all."""

    types: tuple = tuple(Type)
    policies: tuple = tuple(Hit)
    max_inputs: int = 5
    max_rules: int = 8
    awkward_names: bool = True
    awkward_text: bool = True
    extreme_numbers: bool = True
    defaults: bool = True
    domains: bool = True
    else_values: bool = True
    required: bool = True
    trimmed: bool = True
    or_missing: bool = True
    overlaps: bool = True
    counts: bool = True
    shares: bool = True
    several_outputs: bool = True
    chains: bool = True
    examples: bool = True
    broken_policies: bool = False  # Lets rules overlap under `unique` and `any`.


def random_model(rng, **features):
    """A valid model with one final decision. The keywords are the fields of `Features`."""
    return _Maker(rng, Features(**features)).model()


class _Maker:
    def __init__(self, rng, features):
        self.rng = rng
        self.may = features
        self.pools = {}  # The values that conditions on each input or earlier decision mention.
        self.possible = {}
        self.input_refs = set()

    def chance(self, allowed, probability):
        return allowed and self.rng.random() < probability

    def some(self, values, most, least=1):
        return self.rng.sample(values, self.rng.randint(least, min(most, len(values))))

    def pool(self, type, extreme=True):
        values = list(PLAIN_VALUES[type])
        if type is Type.TEXT and self.chance(self.may.awkward_text, 0.5):
            values = self.rng.choice([AWKWARD_TEXT, AWKWARD_TEXT, ["a", "A", "á", "a "]])
        if type in NUMERIC and self.chance(extreme and self.may.extreme_numbers, 0.3):
            values += EXTREME_VALUES[type]
        return self.some(values, 5, least=2)

    def model(self):
        names = PLAIN_NAMES + (AWKWARD_NAMES if self.chance(self.may.awkward_names, 0.5) else [])
        inputs = tuple(map(self.input, self.some(names, self.may.max_inputs)))
        earlier = self.rng.randint(1, 2) if self.chance(self.may.chains, 0.3) else 0
        last = "the verdict" if self.chance(self.may.awkward_names, 0.2) else "verdict"
        decisions = []
        for name in [*["band", "offer"][:earlier], last]:
            decisions.append(self.decision(name, decisions[-1:], final=name == last))
        model = Model(inputs, tuple(decisions))
        return self.with_examples(model) if self.chance(self.may.examples, 0.3) else model

    def input(self, name):
        type = self.rng.choice(self.may.types)
        pool = self.pool(type)
        made = Input(name, type, trimmed=self.chance(type is Type.TEXT and self.may.trimmed, 0.3))
        if made.trimmed:
            pool = list({value.strip(TRIMMED_CHARACTERS): None for value in pool})
        if self.chance(self.may.domains and type is not Type.BOOLEAN, 0.45):
            low, high = self.rng.choice([(1, 1), (1, 0), (0, 1)])
            domain = Domain(None, min(pool) if low else None, max(pool) if high else None)
            if not type.ordered or self.chance(True, 0.2):
                domain = Domain(tuple(pool))
            made = replace(made, domain=domain)
        if self.chance(self.may.required, 0.12):
            made = replace(made, required=True)
        elif self.chance(self.may.defaults, 0.25):
            made = replace(made, default=self.rng.choice(pool))
        if made.domain and self.chance(self.may.else_values, 0.6):
            choices = [*pool, None] if made.possible.missing else pool
            made = replace(made, has_else=True, else_value=self.rng.choice(choices))
        self.pools[Ref(name)], self.possible[Ref(name)] = pool, made.possible
        self.input_refs.add(Ref(name))
        return made

    def value_set(self, ref):
        pool, type = self.pools[ref], self.possible[ref].type
        tests_missing = self.may.or_missing and self.possible[ref].missing
        if self.chance(tests_missing, 0.1):
            return self.rng.choice([only_missing, any_known])(type)
        values = self.simple_set(type, pool)
        if type.ordered and self.chance(True, 0.1):
            values |= self.simple_set(type, pool)
        if not (~values).has_known or not values:
            values = compared(type, "=", pool[0])
        return values.with_missing(self.chance(tests_missing, 0.25))

    def simple_set(self, type, pool):
        kind = self.rng.random()
        if not type.ordered or kind < 0.2:
            listed = one_of(type, self.some(pool, max(1, len(pool) - 1)))
            return listed if self.chance(True, 0.7) else any_known(type) - listed
        if kind < 0.75:
            return compared(type, self.rng.choice(["<", "<=", ">", ">="]), self.rng.choice(pool))
        low, high = sorted(self.rng.sample(pool, 2))
        above = compared(type, self.rng.choice([">", ">="]), low)
        return above & compared(type, self.rng.choice(["<", "<="]), high)

    def can_hold(self, conditions):
        return all(values & self.possible[ref] for ref, values in merged(conditions).items())

    def overlapping(self, count, used):
        """The conditions of rules drawn each on its own. The first tests `used`."""
        found = []
        while len(found) < count:
            refs = self.rng.choices(list(self.pools), k=self.rng.choice([0, *[1, 2, 3] * 8]))
            tested = refs if found else [*used, *refs]
            conditions = tuple(Condition(ref, self.value_set(ref)) for ref in tested)
            if self.can_hold(conditions):
                found.append(conditions)
        return found

    def disjoint(self, count, used):
        """The conditions of a tree's paths, less a few. The root tests `used`."""
        paths = [{}]
        for _ in range(count * 3):
            if len(paths) >= max(count, 2):
                break
            at = self.rng.randrange(len(paths))
            ref = used[0] if used and not paths[0] else self.rng.choice(list(self.pools))
            values = self.value_set(ref)
            tests_missing = self.may.or_missing and self.possible[ref].missing
            rest = (~values).with_missing(not values.missing and self.chance(tests_missing, 0.5))
            sides = [paths[at].get(ref, anything(values.type)) & side for side in (values, rest)]
            kept = [{**paths[at], ref: side} for side in sides if side & self.possible[ref]]
            paths[at : at + 1] = kept or [paths[at]]
        if len(paths) > 1 and self.chance(True, 0.3):
            paths.pop(self.rng.randrange(len(paths)))
        if self.chance(True, 0.3):
            self.rng.shuffle(paths)
        if not paths[0]:
            return self.overlapping(1, used)
        return [tuple(Condition(*test) for test in path.items()) for path in paths]

    def outputs(self, name, hit):
        """Each output, with the values that rules may give it."""
        types, names = list(self.may.types), [name]
        if hit in (Hit.SUM, Hit.MIN, Hit.MAX, Hit.COUNT):
            types = [Type.INTEGER] if hit is Hit.COUNT else NUMERIC
        elif self.chance(self.may.several_outputs, 0.2):
            names = ["rate", "term length" if self.may.awkward_names else "months"]
        found = {}
        for each in names:
            type = Type.TEXT if self.chance(Type.TEXT in types, 0.4) else self.rng.choice(types)
            pool = self.pool(type, extreme=hit is not Hit.SUM)
            ranked = hit in (Hit.PRIORITY, Hit.OUTPUT_ORDER)
            listed = ranked or self.chance(self.may.domains and hit.picks_one, 0.5)
            found[Output(each, type, Domain(tuple(pool)) if listed else None)] = pool
        return found

    def decision(self, name, previous, final):
        policies = [hit for hit in self.may.policies if final or not hit.gives_list] or [Hit.FIRST]
        hit = Hit.FIRST if self.chance(Hit.FIRST in policies, 0.4) else self.rng.choice(policies)
        outputs = self.outputs(name, hit)
        classifies = hit.picks_one and len(outputs) == 1
        blends = self.chance(self.may.shares and classifies and hit is Hit.FIRST, 0.3)
        counted = self.chance(self.may.counts and classifies, 0.6)

        def rule(conditions, label=None):
            outcome = tuple(
                None if self.chance(not counted and not blends, 0.05) else self.rng.choice(pool)
                for pool in outputs.values()
            )
            counts = self.counts(*outputs.values()) if self.chance(counted, 0.9) else None
            return Rule(
                conditions, outcome, label, counts, self.shares(conditions) if blends else ()
            )

        strict = hit in (Hit.UNIQUE, Hit.ANY) and not self.may.broken_policies
        overlap = self.chance(self.may.overlaps and not strict, 0.3 if blends else 0.65)
        used = [self.rng.choice(each.answer_refs) for each in previous]
        count = self.rng.randint(1, self.may.max_rules)
        paths = (self.overlapping if overlap else self.disjoint)(count, used)
        rules = [rule(path, self.rule_name(index)) for index, path in enumerate(paths)]
        if hit is Hit.ANY and self.may.overlaps:
            narrower = rules[0].conditions + self.overlapping(1, [])[0]
            if self.can_hold(narrower):
                rules.append(Rule(narrower, rules[0].outcome))
        otherwise = rule(()) if self.chance(True, 0.5) else None
        decision = Decision(name, tuple(outputs), tuple(rules), otherwise, hit)
        for ref, (output, pool) in zip(decision.answer_refs, outputs.items(), strict=True):
            self.pools[ref] = [0, 1, 2, 3] if hit is Hit.COUNT else pool
            listed = output.domain.values(output.type) if output.domain else any_known(output.type)
            self.possible[ref] = listed.with_missing(True)
        return decision

    def rule_name(self, index):
        stems = [None, None, "r", "r", "it's rule " if self.may.awkward_names else "case_"]
        stem = self.rng.choice(stems)
        return stem and f"{stem}{index + 1}"

    def counts(self, classes):
        weights = [1.0, 2.0, 3.0, 40.0, 0.384615, 2.5]
        seen = [(label, self.rng.choice(weights)) for label in sorted(self.some(classes, 3))]
        return Counts(tuple(seen), inherited=self.chance(True, 0.1))

    def shares(self, conditions):
        return tuple(
            (ref.name, self.rng.choice([0.5, 0.25, 0.384615, 0.371429, 1.0]))
            for ref, values in merged(conditions).items()
            if ref in self.input_refs and self.possible[ref].missing and not values.missing
            if self.chance(True, 0.85)
        )

    def with_examples(self, model):
        final, examples = model.decision(), []
        for row in edge_rows(model, limit=3, seed=self.rng.randrange(1000)):
            try:
                prediction = decide(model, row).prediction
            except RulecError:
                continue
            hits = prediction if final.hit.gives_list else [prediction]
            gives = tuple(tuple(hit.values()) if isinstance(hit, dict) else (hit,) for hit in hits)
            if row and "" not in row.values():
                examples.append(Example(tuple(row.items()), gives, final.hit.gives_list))
        return replace(model, examples=tuple(examples))
