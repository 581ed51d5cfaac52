import msgspec
import pytest

from rollbook.application.commands.forms import Control, Field, Option
from rollbook.application.commands.users import User
from rollbook.application.controls.available import build_buttons
from rollbook.bot.commands import forms
from rollbook.domain.system_registry import SYSTEM_NAMES
from rollbook.ledger.stores.seats import Seat
from tests.support.discord import limits
from tests.support.discord.running_bot import run_async, run_bot
from tests.web import form_filling


@pytest.mark.parametrize("game", SYSTEM_NAMES)
@run_async
async def test_each_control_is_a_button_whose_modals_give_the_values_that_the_room_would(
    game, tmp_path
):
    async with run_bot(tmp_path) as bot:
        await bot.set_up(game)
        state = bot.ledger.state.game
        hero, foe = next(iter(state.characters.values())), next(iter(state.hidden.values()))
        await bot.run_lines(
            bot.gm,
            f"""session start
            character claim "{hero.name}" --player Ann
            fight start Cellar "{hero.name}" vs "{foe.name}" """,
        )
        seats = [(bot.gm, "gm", "GM"), (bot.ann, "player", "Ann"), (bot.kit, "player", "Kit")]
        for person, role, name in seats:
            user = User(Seat(role, name), "GM")
            buttons = build_buttons(bot.ledger, user, 0, fighters_first=True)
            panel = await bot.open_panel(person)
            for control in (*buttons.controls, *buttons.running):
                assert (control.label in panel.buttons) != bool(control.unavailable)
                if control.fields and not control.unavailable:
                    assert "title" in (await bot.click(person, panel, control.label)).body
                check_default_answers(control)


def check_default_answers(control):
    """Answer modal after modal, and compare the result with the reference for the room's API."""
    control_json = msgspec.json.decode(msgspec.json.encode(control))
    defaults, answers = form_filling.get_default_answers(control_json), {}
    while inputs := forms.build_modal_inputs(control, answers, {}):
        limits.check_modal({"title": "Form", "custom_id": "form", "components": inputs})
        indexes = (int(label["component"]["custom_id"]) for label in inputs)
        answers |= {index: defaults[index] for index in indexes}
    assert not forms.list_unanswered_fields(control, answers)
    values = forms.build_submission(control, answers, "").values
    expected = form_filling.build_form_body(control_json, defaults)["values"]
    assert msgspec.json.decode(msgspec.json.encode(values)) == expected


def test_a_field_that_an_option_fills_in_waits_for_that_choice():
    weapons = (
        Option("axe", "Axe", {"Damage": ("1d12",)}),
        Option("bow", "Bow", {"Damage": ("1d8",)}),
    )
    fields = (Field("Weapon", "choice", "with", options=weapons), Field("Damage", "text", "damage"))
    control = Control("Attack", "attack", fields=fields)
    assert [label["label"] for label in forms.build_modal_inputs(control, {}, {})] == ["Weapon"]
    (damage,) = forms.build_modal_inputs(control, {0: ["bow"]}, {})
    assert damage["component"]["value"] == "1d8"


@run_async
async def test_a_form_continues_in_a_second_modal_and_keeps_refused_answers(tmp_path):
    async with run_bot(tmp_path) as bot:
        gm, ann = bot.gm, bot.ann
        await bot.set_up()
        await bot.run_lines(gm, "session start")
        panel = await bot.open_panel(ann)
        modal = await bot.click(ann, panel, "Make a character")
        unfinished = await bot.submit_modal(ann, modal, {"Your character's name": "Vera"})
        refusal = await bot.click(ann, unfinished, "Send as it is")
        assert refusal.recipient_id == ann.id
        assert "Vera" in refusal.text
        modal = await bot.click(ann, panel, "Make a character")
        assert modal.body["components"][0]["component"]["value"] == "Vera"
        unfinished = await bot.submit_modal(ann, modal, {"Your character's name": "Wren"})
        await bot.click(ann, unfinished, "Send as it is")
        assert "out of date" in (await bot.click(ann, panel, "Play Pip")).text

        (card,) = (await bot.run(gm, "roll", notation="1d20", dice="3", by="Wren")).deliveries
        modal = await bot.click(ann, card, "Dispute")
        await bot.submit_modal(ann, modal, {"What is wrong with it?": "It was 13"})
        audit_label = next(iter(card.buttons))
        audit = await bot.click(gm, card, audit_label)
        modal = await bot.click(gm, audit, audit_label.replace("Audit", "Rule on"))
        verdict = {"Verdict": "Overturn it: Ann is right", "Reason": "Misread"}
        modal = await bot.click(gm, await bot.submit_modal(gm, modal, verdict), "Continue")
        ruling = await bot.submit_modal(gm, modal, {"The right faces": "13"})
        assert r"counts as \[13\]" in ruling.text


@run_async
async def test_a_form_of_alternatives_is_submitted_only_if_one_has_an_answer(tmp_path):
    async with run_bot(tmp_path) as bot:
        await bot.set_up("bgrade")
        panel = await bot.open_panel(bot.gm)
        head = bot.ledger.get_head()
        modal = await bot.click(bot.gm, panel, "Hurt")
        unfinished = await bot.submit_modal(bot.gm, modal, {"Who": "Kitty Malone"})
        assert list(unfinished.buttons) == ["Continue"]
        modal = await bot.click(bot.gm, unfinished, "Continue")
        refusal = await bot.submit_modal(bot.gm, modal, {})
        assert "needs an answer to at least one of these: Shock, Wounds" in refusal.text
        assert bot.ledger.get_head() == head


@run_async
async def test_only_the_buttons_of_a_turn_become_stale_in_a_later_round(tmp_path):
    async with run_bot(tmp_path) as bot:
        await bot.set_up()
        modal = await bot.click(bot.ann, await bot.open_panel(bot.ann), "Make a character")
        unfinished = await bot.submit_modal(bot.ann, modal, {"Your character's name": "Wren```"})
        await bot.run_lines(bot.gm, "session start")
        assert "Wren" in (await bot.click(bot.ann, unfinished, "Send as it is")).text
        table = (await bot.run(bot.ann, "show")).text
        assert (table[:4], table[-4:], table.count("```")) == ("```\n", "\n```", 2)

        script = "fight start Den Wren vs Ogre\ninitiative Wren=9 Ogre=1"
        await bot.run_lines(bot.gm, script)
        panel = await bot.open_panel(bot.ann)
        await bot.run_lines(bot.gm, "next\nnext")
        assert "out of date" in (await bot.click(bot.ann, panel, "End my turn")).text
