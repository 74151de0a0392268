"""Captions of a scene, each built as a Penn-style tree."""

import random
import re
from dataclasses import dataclass

from corpora.sample.scenes import WORLD, Scene

_COUNTS = {2: "two", 3: "three"}
_STOP = "(. .)"


def describe(scene: Scene, count: int, rng: random.Random) -> list[str]:
    """So many different captions, as bracket strings."""
    writer = _Writer(scene, rng)
    captions: dict[str, None] = {}
    while len(captions) < count:
        captions[_capitalise(writer.caption())] = None
    return list(captions)


def _node(label: str, *children: str) -> str:
    """A bracket over the children that are not empty."""
    return f"({label} {' '.join(filter(None, children))})"


def _capitalise(tree: str) -> str:
    return re.sub(r"[^ ()]+\)", lambda word: word[0].capitalize(), tree, count=1)


def _with_s(word: str) -> str:
    if re.search("(s|sh|ch|x)$", word):
        return word + "es"
    return re.sub("([^aeiou])y$", r"\1ie", word) + "s"


def _plural(noun: str) -> str:
    return WORLD["plurals"].get(noun, _with_s(noun))


def _with_ing(verb: str) -> str:
    return WORLD["participles"].get(verb, verb.removesuffix("e") + "ing")


@dataclass(frozen=True)
class _Writer:
    """Each method says one part of the scene, choosing afresh what to mention and how."""

    scene: Scene
    rng: random.Random

    def caption(self) -> str:
        match self.rng.choices(range(7), weights=(6, 6, 5, 2, 2, 2, 1))[0]:
            case 0:
                return _node("NP", self.subject(), self.predicate("VBG"), self.maybe(0.7, _STOP))
            case 1:
                return _node("S", self.subject(), self.present(), _STOP)
            case 2:
                progressive = _node("VP", self.copula(), self.predicate("VBG"))
                return _node("S", self.subject(), progressive, _STOP)
            case 3:
                return _node("NP", self.subject(), self.place(), self.maybe(0.5, self.landmark()))
            case 4:
                shown = _node("NP", self.actor(), self.predicate("VBG"))
                return _node("S", "(NP (EX there))", _node("VP", self.copula(), shown), _STOP)
            case 5:
                rest = self.present(placed=False)
                return _node("S", self.place(), "(, ,)", self.subject(), rest, _STOP)
        pronoun = "(WHNP (WDT that))" if self.scene.setting.animals else "(WHNP (WP who))"
        clause = _node("S", _node("VP", self.copula(), self.predicate("VBG")))
        return _node("NP", self.actor(), _node("SBAR", pronoun, clause), _STOP)

    def subject(self) -> str:
        scene = self.scene
        if scene.clothes is None or self.rng.random() < 0.55:
            return self.actor()
        worn = f"{scene.colour} {scene.clothes}"
        clothes = self.thing(f"a {worn}", plural=scene.count > 1, detail=0.9)
        if self.rng.random() < 0.6:
            return _node("NP", self.actor(), _node("PP", "(IN in)", clothes))
        return _node("NP", self.actor(), _node("VP", "(VBG wearing)", clothes))

    def actor(self) -> str:
        scene = self.scene
        name = f"{self.pick('a|a|a|the')} {scene.look} {scene.actor}"
        if scene.count == 1:
            return self.thing(name)
        if self.rng.random() < 0.2:
            group = self.thing("a pair|couple" if scene.count == 2 else "a group")
            return _node("NP", group, _node("PP", "(IN of)", self.thing(name, plural=True)))
        return self.thing(name, plural=True, number=_node("CD", _COUNTS[scene.count]))

    def present(self, placed: bool = True) -> str:
        return self.predicate("VBZ" if self.scene.count == 1 else "VBP", placed)

    def copula(self) -> str:
        return "(VBZ is)" if self.scene.count == 1 else "(VBP are)"

    def predicate(self, tag: str, placed: bool = True) -> str:
        verbs, _, target = self.scene.action.partition(" ")
        verb = self.pick(verbs)
        form = {"VBP": verb, "VBZ": _with_s(verb), "VBG": _with_ing(verb)}[tag]
        manner = _node("ADVP", _node("RB", self.scene.manner))
        return _node(
            "VP",
            _node(tag, form),
            self.thing(target) if target else self.maybe(0.3, manner),
            self.maybe(0.6 if target else 0.9, self.place()) if placed else "",
            self.maybe(0.45, self.afterthought()),
        )

    def afterthought(self) -> str:
        if self.scene.onlooker and self.rng.random() < 0.7:
            verb = _node("VP", _node("VBZ", self.pick("watches|waits|passes")))
            clause = _node("S", self.thing(self.scene.onlooker), verb)
            return _node("SBAR", _node("IN", self.pick("while|as")), clause)
        if self.rng.random() < 0.25:
            day = self.thing(f"a {self.scene.weather} day|afternoon", detail=1)
            return _node("PP", "(IN on)", day)
        return self.landmark()

    def place(self) -> str:
        preposition, name = self.scene.place.split(" ", 1)
        ground = self.thing(name)
        if preposition == "in" and self.rng.random() < 0.3:
            filling = self.scene.setting.filling
            noun = _node("NN" if filling == "food" else "NNS", filling)
            full = _node("ADJP", "(JJ full)", _node("PP", "(IN of)", _node("NP", noun)))
            ground = _node("NP", ground, full)
        return _node("PP", _node("IN", preposition), ground)

    def landmark(self) -> str:
        thing = self.thing(self.scene.landmark)
        match self.rng.randrange(5):
            case 0:
                return _node("ADVP", "(RB next)", _node("PP", "(TO to)", thing))
            case 1:
                front = _node("NP", "(NP (NN front))", _node("PP", "(IN of)", thing))
                return _node("PP", "(IN in)", front)
        return _node("PP", _node("IN", self.pick("near|near|beside|by")), thing)

    def thing(self, name: str, plural: bool = False, number: str = "", detail: float = 0.5) -> str:
        """A base noun phrase, in which each adjective is said with probability ``detail``."""
        article, *adjectives, noun = map(self.pick, name.split())
        adjectives = [each for each in adjectives if self.rng.random() < detail]
        described = [_node("JJ", each) for each in adjectives]
        if plural:
            return _node("NP", number, *described, _node("NNS", _plural(noun)))
        if article in ("a", "an"):
            indefinite = "an" if [*adjectives, noun][0][0] in "aeiou" else "a"
            article = indefinite if self.rng.random() < 0.85 else "the"
        return _node("NP", _node("DT", article), *described, _node("NN", noun))

    def pick(self, choices: str) -> str:
        return self.rng.choice(choices.split("|"))

    def maybe(self, probability: float, tree: str) -> str:
        return tree if self.rng.random() < probability else ""
