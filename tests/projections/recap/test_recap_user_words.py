"""No word in the name of a skill, a character or a condition changes how a recap is worded."""

import pytest

CHECKS_SCRIPT = """
    character add Vera hp=20 {skill}=3 --player Kit
    roll {skill} --by Vera --target 10 --for "the first door" --dice 15
    roll {skill} --by Vera --target 10 --dice 2
    roll {skill} --by Vera --target 10 --for "to climb" --dice 1
"""
FIGHT_SCRIPT = """
    character add "{name}" primary=18 action=15 reaction=16 resistance=13 --player Kit
    character add Russell primary=20 action=12 reaction=17 resistance=14
    attack Russell "{name}" --with primary --dice 90,75,20
    attack Russell "{name}" --with primary --dice 10,75
    check "{name}" action --target 50 --for "the door" --dice 60
"""


def get_story(rb, directory, system, script):
    """Play `script` in a new ledger in `directory`, and return the paragraphs of its full recap."""
    directory.mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(directory)
        rb.run_ok(f"init Words --system {system}")
        rb.run_script(script)
        lines = rb.run_ok("recap --full").splitlines()
    return "\n".join(line for line in lines if "#" in line and "receipt" not in line.lower())


@pytest.mark.parametrize(
    "skill", ["attack-lore", "contest-lore", "attack", "lore-on-vera", "check-against"]
)
def test_a_skill_is_described_as_a_check_whatever_its_name(rb, tmp_path, skill):
    plain_story = get_story(rb, tmp_path / "a", "freeform", CHECKS_SCRIPT.format(skill="old-lore"))
    story = get_story(rb, tmp_path / "b", "freeform", CHECKS_SCRIPT.format(skill=skill))
    assert "Vera's old lore roll for “the first door” succeeds" in plain_story
    assert story == plain_story.replace("old lore", skill.replace("-", " "))


@pytest.mark.parametrize("name", ["attack", "on", "check", "Unit: 7b", "Action"])
def test_a_character_is_described_alike_whatever_their_name(rb, tmp_path, name):
    plain_story = get_story(rb, tmp_path / "a", "d100", FIGHT_SCRIPT.format(name="Leslie"))
    story = get_story(rb, tmp_path / "b", "d100", FIGHT_SCRIPT.format(name=name))
    assert "Russell hits Leslie for 77 damage" in plain_story
    assert story == plain_story.replace("Leslie", name)


def test_a_condition_named_after_damage_does_not_keep_a_healed_hit_open(crypt_campaign):
    events = crypt_campaign.run_script("""
        hurt Wolfman --wounds 1
        hurt Wolfman --shock 1
        adjust Wolfman shock=0 --reason rested
        condition add Wolfman shell-shock
    """)
    wound, condition = (
        event["n"] for event in events if event["type"] in ("wounded", "condition-added")
    )
    assert f"(see #{wound} and #{condition})" in crypt_campaign.run_ok("recap")
