// The reference evaluator again, for the form. A number is a double; an integer, a date and a
// datetime are BigInt ordinals. An outcome is a list of [value, text], one for each output.

class NoAnswer extends Error {
  constructor(message, rule = null) {
    super(message);
    this.rule = rule;
  }
}

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const MOMENT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::(\d\d)(?:\.(\d{1,6}))?)?)?$/;

function readMoment(text) {
  const [, day, time = "00:00", seconds = "00", fraction = ""] = MOMENT.exec(text) ?? [];
  const moment = new Date(day + "T" + time + ":" + seconds + "Z");
  if (isNaN(moment) || !moment.toISOString().startsWith(day)) return undefined;
  return BigInt(moment.getTime()) * 1000n + BigInt(fraction.padEnd(6, "0"));
}

// For each type, what a field should look like, and a reader that gives undefined if it does not.
const READERS = {
  number: ["a number, such as 1234.5", (text) => (NUMBER.test(text) ? Number(text) : undefined)],
  integer: ["a whole number", (text) => {
    const whole = /^[-+]?\d+$/.test(text) ? BigInt(text) : undefined;
    return whole !== undefined && BigInt.asIntN(64, whole) === whole ? whole : undefined;
  }],
  boolean: ["true or false", (text) => new Map([["true", true], ["false", false]]).get(text.toLowerCase())],
  date: ["a date, such as 2027-01-31", (text) => {
    const moment = text.length === 10 ? readMoment(text) : undefined;
    return moment === undefined ? moment : moment / 86400000000n;
  }],
  datetime: ["a date and time, such as 2027-01-31T08:30:00", readMoment],
};

function decoded(value, type) {
  if (value === null || type === "text" || type === "boolean") return value;
  return type === "number" ? Number(value) : BigInt(value);
}

class Evaluator {
  constructor({ inputs, decisions, tests, tie }) {
    Object.assign(this, { inputs, decisions, tests, tie });
    const types = [...inputs.map((input) => input.type), ...decisions.flatMap((it) => it.types)];
    for (const test of tests) {
      if (test.cuts) test.cuts = test.cuts.map((cut) => decoded(cut, types[test.fact]));
      else test.listed = new Set(test.listed);
    }
  }

  // The answer of each decision, the final one last, for the text of each input's field.
  decide(texts) {
    const facts = this.inputs.map((input, at) => this.prepare(input, texts[at]));
    return this.decisions.map((decision) => {
      const answer = { confidence: null, ...this.answer(decision, facts) };
      const outcome = answer.outcomes[0] ?? [];
      facts.push(...decision.types.map((type, at) => decoded(outcome[at]?.[0] ?? null, type)));
      return answer;
    });
  }

  prepare(input, text) {
    let value = (input.trimmed ? text.replace(/^[ \t]+|[ \t]+$/g, "") : text) || null;
    if (input.type !== "text") {
      const [wanted, read] = READERS[input.type];
      value = text.trim() ? read(text.trim()) : null;
      if (value === undefined) throw new NoAnswer(`${input.name} must be ${wanted}.`);
    }
    const invalid = "invalid:" + input.name;
    if (value !== null && !this.passes(this.tests[input.allowed], value)) {
      if (!input.hasElse) throw new NoAnswer(`${input.name} is outside its domain.`, invalid);
      value = decoded(input.else, input.type);
    }
    if (value === null && input.required) throw new NoAnswer(`${input.name} is required.`, invalid);
    return value ?? decoded(input.default, input.type);
  }

  passes(test, value) {
    if (value === null) return test.missing;
    if (test.listed) return test.listed.has(value) !== test.flip;
    return (test.cuts.filter((cut) => cut <= value).length % 2 === 1) !== test.flip;
  }

  // The facts on which a rule fails.
  failures(rule, facts) {
    const tests = rule.if.map((number) => this.tests[number]);
    return new Set(tests.filter((it) => !this.passes(it, facts[it.fact])).map((it) => it.fact));
  }

  // `hits` are indices into the decision's rules, of which `otherwise` is the last.
  answer(decision, facts) {
    const { rules, hit, order } = decision;
    const failures = rules.map((rule) => this.failures(rule, facts));
    let hits = order.filter((index) => !failures[index].size);
    const counted = hit === "collect count" && (hits.length || rules.length === order.length);
    if (counted) return { hits, outcomes: [[[hits.length, String(hits.length)]]] };
    const voted = !hits.length && decision.classes.length && this.vote(decision, facts, failures);
    if (voted) return voted;
    if (!hits.length && rules.length > order.length) hits = [order.length];
    const outcomes = hits.map((index) => rules[index].then);
    if (["rule order", "output order", "collect"].includes(hit)) return { hits, outcomes, list: true };
    if (hit.startsWith("collect")) return { hits, outcomes: this.aggregate(decision, outcomes) };
    const agree = outcomes.every((each) => JSON.stringify(each) === JSON.stringify(outcomes[0]));
    if ((hit === "unique" && hits.length > 1) || (hit === "any" && !agree)) {
      const labels = hits.map((index) => rules[index].label).join(", ");
      throw new NoAnswer(`Rules ${labels} of ${decision.name} all hold, which breaks hit ${hit}.`);
    }
    const confidence = rules[hits[0]]?.confidence ?? null;
    return { hits: hits.slice(0, 1), outcomes: outcomes.slice(0, 1), confidence };
  }

  aggregate({ hit, types }, outcomes) {
    const known = outcomes.map(([first]) => first).filter(([value]) => value !== null);
    if (!known.length) return [];
    const value = ([encoded]) => decoded(encoded, types[0]);
    const join = (one, other) => {
      if (hit === "collect min") return value(other) < value(one) ? other : one;
      if (hit === "collect max") return value(other) > value(one) ? other : one;
      const total = value(one) + value(other);
      return [total, String(total)];
    };
    return [[known.reduce(join)]];
  }

  vote({ rules, classes }, facts, failures) {
    const voters = [];
    rules.forEach((rule, index) => {
      let weight = rule.shares ? 1 : 0;
      for (const [fact, share] of rule.shares ?? []) {
        if (facts[fact] === null && failures[index].delete(fact)) weight *= share;
      }
      if (weight > 0 && !failures[index].size) voters.push({ index, weight, ballot: rule.ballot });
    });
    if (!voters.length) return null;
    const sum = (values) => values.reduce((one, other) => one + other, 0);
    const leader = (values) => {
      const top = values.reduce((one, other) => Math.max(one, other));
      return values.findIndex((each) => each >= top - this.tie);
    };
    const total = sum(voters.map((voter) => voter.weight));
    const votes = (label) => voters.map((voter) => voter.weight * voter.ballot[label]);
    const chances = classes.map((_, label) => sum(votes(label)) / total);
    const winner = leader(chances);
    const heaviest = voters[leader(votes(winner).map((vote) => vote / total))].index;
    const outcomes = [[classes[winner]]];
    return { hits: [heaviest], outcomes, confidence: chances[winner], voters: voters.length };
  }
}
