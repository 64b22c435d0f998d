"""Fits the drop-in's layouts to the real OCAtari. Run it after a bundle has changed. Needs the ram and train extras."""

import json
import pickle
import warnings
from collections import defaultdict
from dataclasses import fields, replace
from itertools import compress, groupby
from pathlib import Path
from typing import Any

import numpy as np
import tyro
from recording import FRAME_EVERY, Recording, record
from rules import fit_rule
from tables import NEAR, Ours, Theirs, commonest, describe, match
from unseen import fit_absence, fit_fixtures

from ocperception.compat.fixtures import FixtureFinder
from ocperception.compat.game_objects import Sighting, packed
from ocperception.compat.layout import FOLDER, Absence, Fixture, Layout, Rule
from ocperception.compat.memory import Memory
from ocperception.compat.slots import OCAtariSlots
from ocperception.compat.traits import COLUMNS, OLDEST
from ocperception.formats.files import write_atomically
from ocperception.formats.store import shipped
from ocperception.games import find_game

_LEAST_MATCHES = 20
_STEPS = 2000
_MORE_STEPS = dict.fromkeys(("BankHeist", "DemonAttack", "Frogger", "IceHockey", "Riverraid", "Skiing"), 6000)
_MORE_STEPS |= dict.fromkeys(("Assault", "StarGunner"), 15_000)
"""Where slots depend on more history than the usual play shows."""
# A lane's three slots go from left to right, and the leader of a group enters first.
_GROUPS = [(None, y, heading) for y in (141, 117, 93, 69) for heading in (-1, 0, 1)]
HOMES = {
    ("Breakout", "Block"): [(8 + 8 * column, 57 + 6 * row, None) for row in range(6) for column in range(18)],
    ("MsPacman", "Pill"): [(8 + 8 * x + 4 * (x > 8), 7 + 12 * y, None) for y in range(14) for x in range(18)],
    ("Seaquest", "Shark"): _GROUPS,
    ("Seaquest", "Submarine"): _GROUPS,
    ("Seaquest", "EnemyMissile"): [(None, y, None) for y in (73, 97, 121, 145)],
}
"""Where OCAtari's slots stand for places, most of which random play does not reach."""


def fit_rules(game: str, recording: Recording, theirs: Theirs, layout: Layout) -> tuple[dict, dict[str, Ours]]:
    firsts, classes = np.array([step.is_first for step in recording.steps]), describe(recording, ())
    named = {name: find_game(game).ocatari_name(name) for name in classes}
    named = {name: own for name, own in named.items() if own in theirs.categories or own in layout.categories}
    joined = [
        name
        for name, own in named.items()
        if len(widths := theirs.boxes[theirs.categories == own, 2])
        and np.median(widths) > 3 * np.median(classes[name].traits[:, 2]) > 12
    ]
    classes = describe(recording, joined) if joined else classes
    rules, is_open = {}, np.ones(len(theirs.steps), bool)
    for name in sorted(classes, key=lambda name: name not in named):
        matches = match(classes[name], theirs, named.get(name), is_open)
        rows, is_pixel_only = matches[matches >= 0], name in recording.pixel_only
        if len(rows) >= _LEAST_MATCHES:
            category = named.get(name) or commonest(theirs.categories[rows].tolist())
            plain = Rule(category, layout.slots_of(category), joined=name in joined, pixel_only=is_pixel_only)
            rules[name] = fit_rule(_at_home(game, plain), classes[name], theirs, matches, firsts)
            is_open[rows] &= name not in named
    for own, name in HOMES:
        if own == game and name not in rules:
            rules[name] = _at_home(game, Rule(name, layout.slots_of(name)))
    return rules, classes


def _at_home(game: str, rule: Rule) -> Rule:
    return replace(rule, homes=HOMES[game, rule.category], loyalty=1.5) if (game, rule.category) in HOMES else rule


def _seated(layout: Layout, classes: dict[str, Ours], firsts: np.ndarray) -> list[dict[int, Sighting]]:
    slots, seen = OCAtariSlots(layout), []
    for now, is_first in enumerate(firsts):
        if is_first:
            slots.reset()
        seen.append(slots.seat({name: ours.by_step[now] for name, ours in classes.items()}))
    return seen


def fit_absences(
    layout: Layout, recording: Recording, theirs: Theirs, seated: list[dict[int, Sighting]]
) -> list[Absence]:
    """Nothing is supposed of a slot that pixels never fill."""
    true = np.full((len(seated), len(layout.categories), 4), np.nan)
    true[theirs.steps, theirs.slots] = theirs.boxes
    fixed = {fixture.slot for fixture in layout.fixtures}
    used = sorted(fixed.union(*seated).intersection(theirs.slots.tolist()))
    find, fixtures, rows = FixtureFinder(layout.fixtures), {}, defaultdict(list)
    for now, (step, seen) in enumerate(zip(recording.steps, seated, strict=True)):
        if step.is_first:
            memory = Memory(layout.categories)
        if step.frames and fixed:
            fixtures = find(recording.frames(step)[-1])
        memory.see(seen := seen | fixtures)
        for slot in used:
            if slot in seen or (slot in fixed and not step.frames):
                continue
            # A long absence is one case, and must not outweigh many short ones.
            if (traits := memory.describe(slot))[COLUMNS["missed"]] < OLDEST or now % FRAME_EVERY == 0:
                rows[layout.categories[slot]].append((now, slot, *traits))
    absences = []
    for category, own in rows.items():
        table, slots = np.array(own), layout.slots_of(category)
        judged = [now for now, step in enumerate(recording.steps) if step.frames or fixed.isdisjoint(slots)]
        total = np.isfinite(true[judged][:, slots, 0]).sum()
        absences.append(fit_absence(table[:, 2:], true[table[:, 0], table[:, 1]], total))
    return [absence for absence in absences if absence]


def fit(game: str, recording: Recording) -> Layout:
    theirs, firsts = Theirs(recording), np.array([step.is_first for step in recording.steps])
    layout = Layout(theirs.table, theirs.slot_categories, meanings=recording.meanings)
    rules, classes = fit_rules(game, recording, theirs, layout)
    seated = _seated(layout := replace(layout, rules=rules), classes, firsts)
    seen = np.full((len(firsts), len(layout.categories), 4), np.nan)
    for now, things in enumerate(seated):
        seen[now, list(things)] = np.reshape([thing.box for thing in things.values()], (-1, 4))

    # Only some steps have frames, so fixtures are judged on those.
    steps = np.array([now for now, step in enumerate(recording.steps) if step.frames])
    steps = steps[:: len(steps) // 700 + 1]
    frames = [recording.frames(recording.steps[now])[-1] for now in steps]
    colors, is_late = np.array(list(map(packed, frames))), np.arange(len(steps)) >= len(steps) / 2

    def fill(boxes: np.ndarray, fixtures: list[Fixture], chosen: np.ndarray) -> None:
        for now, sightings in zip(steps[chosen], map(FixtureFinder(fixtures), compress(frames, chosen)), strict=True):
            for slot, thing in sightings.items():
                boxes[now, slot] = thing.box

    def agreement(boxes: np.ndarray, rows: np.ndarray) -> float:
        return np.mean(abs(boxes[theirs.steps[rows], theirs.slots[rows], :2] - theirs.boxes[rows, :2]).max(1) <= NEAR)

    fixtures = []
    for category in dict.fromkeys(theirs.categories.tolist()):
        rows = (theirs.categories == category) & np.isin(theirs.steps, steps)
        if rows.any() and (share := agreement(seen, rows)) < 0.9:
            if not (found := fit_fixtures(theirs, category, steps, colors)):
                continue
            tried = seen.copy()
            for half in (is_late, ~is_late):
                fill(tried, fit_fixtures(theirs, category, steps[half], colors[half]), ~half)
            # What the detector never finds has nothing to lose, even if it showed in one half only.
            if agreement(tried, rows) > share + 0.05 or not share:
                fixtures += found
    layout = replace(layout, fixtures=fixtures)
    layout = replace(layout, absences=fit_absences(layout, recording, theirs, seated))
    agreement = 0 if recording.is_ragged else round(100 * replay(layout, recording, theirs).mean())
    return replace(layout, agreement=agreement)


def replay(layout: Layout, recording: Recording, theirs: Theirs) -> np.ndarray:
    """Whether the drop-in matches each of OCAtari's objects. A step without a frame gets an earlier one."""
    slots, starts, places = OCAtariSlots(layout), np.searchsorted(theirs.steps, range(len(recording.steps) + 1)), []
    for now, step in enumerate(recording.steps):
        if step.is_first:
            slots.reset()
        if step.frames or not now:
            frames = recording.frames(step)
        slots.update(step.found, step.looks, frames)
        things = map(slots.objects.__getitem__, theirs.slots[starts[now] : starts[now + 1]].tolist())
        places += [thing.xy if thing else (np.nan, np.nan) for thing in things]
    return abs(np.array(places) - theirs.boxes[:, :2]).max(axis=1) <= NEAR


def _entry(part: Any) -> Any:
    """Without the fields that have their defaults."""
    blank = {field.name: getattr(type(part), field.name, {}) for field in fields(part)}
    return {name: own for name, own in vars(part).items() if json.dumps(own) != json.dumps(blank[name])}


def to_json(layout: Layout) -> str:
    """A line for each rule, fixture and absence."""
    runs = [(name, len(list(run))) for name, run in groupby(layout.categories)]
    lines = []
    for key, part in (vars(layout) | {"categories": runs}).items():
        text = json.dumps(part, default=_entry, separators=(",", ":"))
        lines.append(f'"{key}":{text}'.replace('{"slot', '\n{"slot').replace(':{"category"', ':\n{"category"'))
    return "{\n" + ",\n".join(lines) + "\n}\n"


def main(
    games: tuple[str, ...] = (), /, steps: int | None = None, seed: int = 0, recordings: Path | None = None
) -> None:
    """Write the layouts of `games`, by default of all that both have.

    Args:
        games: As ALE spells them.
        steps: Of random play in each; by default 2,000, and more in a few games.
        seed: Of that play.
        recordings: A folder that keeps the play for another run.
    """
    from ocatari.core import AVAILABLE_GAMES

    warnings.simplefilter("ignore")  # Of weak bundles, and of overflows in OCAtari.
    for game in games or [game for game in shipped("bundle") if game in AVAILABLE_GAMES]:
        length = steps or _MORE_STEPS.get(game, _STEPS)
        path = recordings and recordings / f"{game}-{length}-{seed}.pickle"
        try:
            recording = pickle.loads(path.read_bytes()) if path and path.exists() else record(game, length, seed)
        except (IndexError, KeyError) as error:
            print(f"{game}: OCAtari fails with {error!r}")
            continue
        if path and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, pickle.dumps(recording))
        layout = fit(game, recording)
        write_atomically(FOLDER / f"{game}.json", to_json(layout).encode())
        print(f"{game}: {layout.agreement}% agree in this play", flush=True)


if __name__ == "__main__":
    tyro.cli(main)
