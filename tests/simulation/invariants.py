"""What must be true of each game's state after every command."""


def check_invariants(system, state):
    game = state.game
    assert all(
        character_id == sheet.id < state.n + 1 for character_id, sheet in game.characters.items()
    )
    assert len({sheet.name for sheet in game.characters.values()}) == len(game.characters)
    assert game.clock >= 0
    if game.fight:
        assert game.fight.number == game.fights
        assert game.fight.sides.keys() <= game.characters.keys()
    if session := state.record.session:
        assert state.record.settled < session.n
        assert session.number == state.record.sessions
    assert game.hidden.keys().isdisjoint(game.characters)
    for sheet in game.characters.values():
        check_items_and_conditions(game, sheet)
    {"bgrade": check_bgrade, "d100": check_d100, "freeform": check_freeform}[system](game)


def check_items_and_conditions(game, sheet):
    assert all(count > 0 for count in sheet.items.values()), sheet
    assert len(set(sheet.conditions)) == len(sheet.conditions), sheet
    for duration in sheet.condition_sources:
        assert duration.condition in sheet.conditions, sheet
        assert duration.rounds >= 0, sheet
        assert duration.until is None or duration.until > game.clock, sheet


def check_d100(game):
    for sheet in game.characters.values():
        assert sheet.health <= 200, sheet
        assert sheet.dead == (sheet.health <= -20), sheet
        assert sheet.dead or sheet.unconscious or sheet.health > -10, sheet
        assert not (sheet.unconscious and sheet.health > 0), sheet
        assert not (sheet.revived and sheet.health >= 25), sheet
        if sheet.bleeding_since is not None:
            assert -10 < sheet.health < 0, sheet
            assert 0 <= game.clock - sheet.bleeding_since < 5, sheet
    for attack in game.pending_attacks:
        assert game.is_in_fight(attack.by), attack
        assert game.is_in_fight(attack.target), attack
        assert not game.characters[attack.target].dead, attack


def check_bgrade(game):
    for sheet in game.characters.values():
        assert min(sheet.shock, sheet.fatigue, sheet.knockout) >= 0, sheet
        assert sheet.defeated or sheet.shock < max(1, sheet.get_base_stat("body")), sheet
        assert not sheet.defeated or sheet.shock >= max(1, sheet.get_stat("body")), sheet
        assert not (sheet.unassessed and sheet.wound == "unharmed"), sheet
        assert sheet.ready in ("", *sheet.weapons), sheet
        assert len({lock.miracle for lock in sheet.locks}) == len(sheet.locks), sheet
    current_round = game.round
    assert game.fight or not (
        current_round.plans
        or current_round.moves
        or current_round.choice
        or current_round.rolled_at
    )
    assert current_round.rolled_at or not (
        current_round.moves or current_round.choice or current_round.rolled_sets
    )
    assert all(game.is_in_fight(character_id) for character_id in current_round.plans)
    assert all(move.character_id in current_round.plans for move in current_round.moves)
    assert len({(move.character_id, move.slot) for move in current_round.moves}) == len(
        current_round.moves
    )
    for move in current_round.moves:
        assert move.set is None or (move.set.width >= 2 and 1 <= move.set.height <= 10), move


def check_freeform(game):
    for sheet in game.characters.values():
        assert all(0 <= meter.value <= meter.maximum for meter in sheet.meters.values()), sheet
        assert sheet.down == (sheet.meters["hp"].value == 0), sheet
    turns = game.turns
    ordered_ids = [slot.character_id for slot in turns.order]
    assert game.fight or not (ordered_ids or turns.round)
    assert len(set(ordered_ids)) == len(ordered_ids)
    assert all(game.is_in_fight(character_id) for character_id in ordered_ids)
    assert turns.current in (None, *ordered_ids)
    scores = [slot.score for slot in turns.order]
    assert scores == sorted(scores, reverse=True)
