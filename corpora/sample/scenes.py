"""Random scenes of the world that world.toml describes."""

import random
import tomllib
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

WORLD = tomllib.loads(Path(__file__).with_name("world.toml").read_text(encoding="utf-8"))
SETTINGS = [SimpleNamespace(**setting) for setting in WORLD["settings"]]


@dataclass(frozen=True)
class Scene:
    """What one image shows. Only people have clothes."""

    setting: SimpleNamespace
    actor: str
    count: int
    look: str
    colour: str | None
    clothes: str | None
    action: str
    manner: str
    place: str
    landmark: str
    weather: str
    onlooker: str

    def contents(self) -> list[str]:
        """Everything visible, by name."""
        parts = [self.setting.name, self.actor, f"count {self.count}", self.look, self.colour]
        parts += [self.clothes, self.action, self.place, self.landmark, self.weather]
        return [part for part in [*parts, self.onlooker and f"onlooker {self.onlooker}"] if part]


def draw_scene(rng: random.Random) -> Scene:
    """A random scene."""
    setting = rng.choice(SETTINGS)
    return Scene(
        setting=setting,
        actor=rng.choice(setting.actors),
        count=rng.choice((1, 1, 1, 1, 2, 2, 3)),
        look=rng.choice(WORLD["coats" if setting.animals else "ages"]),
        colour=None if setting.animals else rng.choice(WORLD["colours"]),
        clothes=None if setting.animals else rng.choice(WORLD["clothes"]),
        action=rng.choice(setting.actions),
        manner=rng.choice(WORLD["manners"]),
        place=rng.choice(setting.places),
        landmark=rng.choice(setting.landmarks),
        weather=rng.choice(WORLD["weather"]),
        onlooker=rng.choice(WORLD["onlookers"]),
    )
