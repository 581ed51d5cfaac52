"""`ruling --apply` and `correct` fix the sheets, given any event of a causal chain."""

from random import Random

import pytest

from tests.support.terminal import filter_by_type


def get_health(rb, name="Leslie"):
    return rb.run_json("show", name)["health"]


def get_first_event_number(events, event_type):
    return filter_by_type(events, event_type)[0]["n"]


@pytest.fixture
def hit_events(duel_campaign):
    """Play a hit and return its events: attack 110 beats defence 91,
    and Resistance 33 leaves 77 damage.
    """
    return duel_campaign.run_setup_script("attack Russell Leslie --with primary --dice 90,75,20")


@pytest.mark.parametrize("disputed_type", ["attacked", "rolled", "hit", "damaged"])
@pytest.mark.parametrize("ruled_type", ["attacked", "rolled", "hit", "damaged"])
def test_one_ruling_on_any_event_of_the_chain_settles_it(
    duel_campaign, hit_events, disputed_type, ruled_type
):
    duel_campaign.run_ok(
        "dispute", get_first_event_number(hit_events, disputed_type), "cocked", "--as", "Ann"
    )
    result = duel_campaign.run_json(
        "ruling",
        get_first_event_number(hit_events, ruled_type),
        "overturn",
        "yes",
        "--dice",
        "80",
        "--apply",
    )
    assert (get_health(duel_campaign), result["applied"], result["remedy"]) == (200 - 67, True, [])
    assert duel_campaign.run_json("show")["disputes"] == []
    assert "Ruling" in duel_campaign.run_ok(
        "audit", get_first_event_number(hit_events, disputed_type)
    )
    assert duel_campaign.run_json("verify")["notable"]["corrections"]["count"] == 1


def test_another_roll_of_the_chain_is_named_by_its_number(duel_campaign, hit_events):
    duel_campaign.run_ok("dispute", hit_events[-1]["n"], "I resisted better")
    resistance = filter_by_type(hit_events, "rolled")[2]["n"]
    assert (
        f"#{resistance} (Leslie's"
        in duel_campaign(f"ruling {hit_events[-1]['n']} overturn x --dice 60").err
    )
    duel_campaign.run_ok("correct", resistance, "--dice", "60", "--reason", "typo")
    assert get_health(duel_campaign) == 200 - (110 - 73)


def test_one_undo_reverts_the_remedy_and_the_ruling_can_be_applied_again(duel_campaign, hit_events):
    hit = get_first_event_number(hit_events, "hit")
    duel_campaign.run_script(f"dispute {hit} no\nruling {hit} overturn yes --dice 10 --apply")
    assert "was put right" in duel_campaign.run_ok("remedy", hit)
    assert "already been corrected" in duel_campaign.run_refused("correct", hit)
    duel_campaign.run_ok("undo")
    assert get_health(duel_campaign) == 123
    (command,) = duel_campaign.run_json("remedy", hit)["remedy"]
    assert command.startswith("adjust Leslie health+=77")
    duel_campaign.run_ok("correct", hit)
    assert get_health(duel_campaign) == 200


def test_a_miss_becomes_a_hit_and_the_ledger_rolls_the_resistance(duel_campaign):
    roll = get_first_event_number(
        duel_campaign.run_script("attack Russell Leslie --with primary --dice 9,75\nhurt Leslie 5"),
        "rolled",
    )
    events = duel_campaign.run_json("correct", roll, "--dice", "100", "--reason", "typo")["events"]
    (resistance,) = filter_by_type(events, "rolled")
    face = resistance["total"]
    assert get_health(duel_campaign) == 200 - 5 - (120 - face - 13)
    second_events = duel_campaign.run_json(
        "correct", roll, "--dice", "99", "--reason", "typo again"
    )["events"]
    assert (filter_by_type(second_events, "rolled"), get_health(duel_campaign)) == (
        [],
        200 - 5 - (119 - face - 13),
    )


def test_a_character_with_physical_dice_must_supply_faces_and_a_refusal_stores_nothing(
    duel_campaign,
):
    roll = get_first_event_number(
        duel_campaign.run_script("attack Russell Leslie --with primary --dice 9,75"), "rolled"
    )
    duel_campaign.run_script(f"character set Leslie dice=table\ndispute {roll} no")
    before = duel_campaign.run_ok("export")
    assert "--dice 90,FACES" in duel_campaign.run_refused(
        f"ruling {roll} overturn yes --dice 90 --apply"
    )
    assert duel_campaign.run_ok("export") == before
    duel_campaign.run_ok(f"ruling {roll} overturn yes --dice 90,20 --apply")
    assert get_health(duel_campaign) == 123


def test_a_pending_attack_continues_with_the_corrected_total(duel_campaign):
    roll = get_first_event_number(
        duel_campaign.run_script("attack Russell Leslie --with primary --wait --dice 9"), "rolled"
    )
    duel_campaign.run_script(f"correct {roll} --dice 90 --reason typo\ndefend Leslie --dice 75,20")
    assert get_health(duel_campaign) == 123
    duel_campaign.run_ok(f"correct {roll} --dice 95 --reason again")
    assert get_health(duel_campaign) == 118


def test_correcting_two_rolls_of_one_exchange_refunds_the_damage_once(duel_campaign, hit_events):
    attack, defence, _ = (roll["n"] for roll in filter_by_type(hit_events, "rolled"))
    duel_campaign.run_script(f"hurt Leslie 100\ncorrect {attack} --dice 10 --reason typo")
    duel_campaign.run_ok(f"correct {defence} --dice 99 --reason typo")
    assert get_health(duel_campaign) == 100


def test_a_correction_does_not_report_the_effects_of_another_correction(duel_campaign, hit_events):
    later_events = duel_campaign.run_script("attack Leslie Russell --with primary --dice 90,10,20")
    duel_campaign.run_ok(
        "correct",
        get_first_event_number(later_events, "rolled"),
        "--dice",
        "60",
        "--reason",
        "typo",
    )
    roll = get_first_event_number(hit_events, "rolled")
    assert [
        difference["who"]
        for difference in duel_campaign.run_json("audit", roll, "--what-if", "80")["what_if"][
            "differences"
        ]
    ] == ["Leslie"]
    descriptions = duel_campaign.run_json("correct", roll, "--dice", "80", "--reason", "typo")[
        "told"
    ]
    assert any("67" in line for line in descriptions)
    assert not any("[60]" in line or "Russell takes" in line for line in descriptions)


def test_a_later_fight_is_replayed_too(duel_campaign, hit_events):
    """Without the hit, the healing would have had nothing to restore."""
    duel_campaign.run_script(
        "fight end\nfight start Again Leslie vs Russell\nheal Leslie 50\nhurt Leslie 30"
    )
    result = duel_campaign.run_json(
        "correct", get_first_event_number(hit_events, "rolled"), "--dice", "10", "--reason", "typo"
    )
    assert (get_health(duel_campaign), result["warnings"]) == (170, [])


def test_a_warning_names_the_first_event_beyond_the_replay_limit(
    duel_campaign, hit_events, monkeypatch
):
    ended = duel_campaign.run_script("fight end")[-1]["n"]
    duel_campaign.run_script("hurt Leslie 1\n" * 5)
    monkeypatch.setattr("rollbook.domain.core.limits.MAX_UNDO_EVENTS", 4)
    result = duel_campaign.run_json(
        "correct", get_first_event_number(hit_events, "rolled"), "--dice", "80", "--reason", "typo"
    )
    assert get_health(duel_campaign) == 200 - 67 - 5
    assert f"Play from #{ended + 5} on is not replayed" in result["warnings"][0]


def test_a_pending_attack_cannot_be_cancelled_or_given_surplus_faces(duel_campaign):
    roll = get_first_event_number(
        duel_campaign.run_script("attack Russell Leslie --with primary --wait --dice 9"), "rolled"
    )
    duel_campaign.run_ok("dispute", roll, "cocked")
    assert "still being played out" in duel_campaign.run_refused(
        f"ruling {roll} overturn yes --apply"
    )
    assert "Give 1 face" in duel_campaign.run_refused(f"correct {roll} --dice 90,20 --reason typo")


def test_a_roll_that_a_correction_made_can_be_corrected(duel_campaign):
    roll = get_first_event_number(
        duel_campaign.run_script("attack Russell Leslie --with primary --dice 9,75"), "rolled"
    )
    events = duel_campaign.run_json("correct", roll, "--dice", "100", "--reason", "typo")["events"]
    (resistance,) = filter_by_type(events, "rolled")
    face = resistance["total"] % 100 + 1
    duel_campaign.run_ok("correct", resistance["n"], "--dice", face, "--reason", "typo")
    assert get_health(duel_campaign) == 200 - (120 - face - 13)


def test_a_roll_in_an_ended_session_can_be_corrected(duel_campaign, hit_events):
    duel_campaign.run_script("fight end\nheal Leslie 20\nsession end\nhurt Leslie 1")
    duel_campaign.run_ok(
        "correct",
        get_first_event_number(hit_events, "damaged"),
        "--dice",
        "100",
        "--reason",
        "typo",
    )
    assert get_health(duel_campaign) == 200 - 87 + 20 - 1


def test_without_faces_it_cancels_the_event_once(duel_campaign):
    gift = duel_campaign.run_script("give Leslie crowns --count 30\ntake Leslie crowns --count 10")[
        1
    ]["n"]
    duel_campaign.run_script(
        f"give Leslie crowns --count 15\ndispute {gift} no\nruling {gift} overturn x --apply"
    )
    assert duel_campaign.run_json("show Leslie")["items"] == {"crowns": 5}
    assert duel_campaign.run_json("remedy", gift)["remedy"] == []


@pytest.mark.parametrize(
    ("line", "expected_message"),
    [
        ("correct {roll} --dice 90 --reason x", "shows those faces already"),
        ("correct {roll} --dice 101 --reason x", "cannot show 101"),
        ("correct {roll} --dice 80,5 --reason x", "Give 1 face"),
        ("correct {roll} --dice 80", "--reason"),
        ("correct {roll}", "Nothing has been overturned"),
        ("correct 4 --dice 80 --reason x", "was not caused by a roll"),
        ("ruling {roll} overturn x --dice 80 --apply", "no open dispute"),
    ],
)
def test_a_refusal_stores_nothing(duel_campaign, hit_events, line, expected_message):
    before = duel_campaign.run_ok("export")
    assert (
        expected_message
        in duel_campaign(line.format(roll=get_first_event_number(hit_events, "rolled"))).err
    )
    assert duel_campaign.run_ok("export") == before


@pytest.mark.parametrize("seed", range(12))
def test_corrections_in_any_order_give_the_result_of_the_correct_faces(duel_campaign, seed):
    """The expected Health is computed from the correct faces with the rulebook's formula."""
    random, stats = Random(seed), {"Leslie": (15, 16, 13), "Russell": (12, 17, 14)}
    expected, corrections = dict.fromkeys(stats, 200), []
    for _ in range(3):
        attacker, target = random.sample(list(stats), 2)
        wrong_face, correct_face, defence, resistance = (random.randint(1, 60) for _ in range(4))
        is_hit_by_face = {
            face: face + stats[attacker][0] > defence + stats[target][1]
            for face in (wrong_face, correct_face)
        }
        resistance_suffix = f",{resistance}"
        events = duel_campaign.run_script(
            f"attack {attacker} {target} --dice {wrong_face},{defence}"
            f"{resistance_suffix * is_hit_by_face[wrong_face]}"
        )
        if is_hit_by_face[correct_face]:
            expected[target] -= max(
                0, correct_face + stats[attacker][0] - resistance - stats[target][2]
            )
        if correct_face != wrong_face:
            becomes_a_hit = is_hit_by_face[correct_face] and not is_hit_by_face[wrong_face]
            faces = f"{correct_face}{resistance_suffix * becomes_a_hit}"
            corrections.append(f"correct {events[-1]['n']} --dice {faces} --reason typo")
    random.shuffle(corrections)
    duel_campaign.run_script("\n".join(corrections))
    assert {name: get_health(duel_campaign, name) for name in stats} == expected


class TestInBGrade:
    ROUND = "declare Vera attack Ghoul\nround --dice Vera={}"

    @pytest.fixture
    def crypt(self, rb):
        rb.create_campaign("Crypt --system bgrade")
        rb.run_setup_script(
            "character add Vera dex=3 pistol=2 weapon=pistol --player Kit\n"
            "character add Ghoul template=ghoul --npc\nfight start Crypt Vera vs Ghoul"
        )
        return rb

    def play_round(self, rb, faces, *later_commands):
        return get_first_event_number(
            rb.run_script("\n".join([self.ROUND.format(faces), *later_commands])), "rolled"
        )

    def get_ghoul_wound_and_shock(self, rb):
        sheet = rb.run_json("show Ghoul")
        return sheet["wound"], sheet["shock"]

    def test_only_its_own_round_is_corrected_if_a_later_round_becomes_invalid(self, crypt):
        roll = self.play_round(crypt, "66123 --auto", self.ROUND.format("771234 --auto"))
        result = crypt.run_json("correct", roll, "--dice", "66623", "--reason", "three sixes")
        assert self.get_ghoul_wound_and_shock(crypt) == ("superficial", 1)
        assert result["warnings"][0].startswith("With those faces, round 2 (#")
        assert "8d10" in result["left"]["reason"]

    def test_a_round_invalidated_by_an_earlier_correction_is_not_attributed_to_these_faces(
        self, crypt
    ):
        missed = self.play_round(crypt, "12345 --auto")
        hit = self.play_round(crypt, "66123 --auto", self.ROUND.format("771234 --auto"))
        crypt.run_ok("correct", hit, "--dice", "66623", "--reason", "three sixes")
        result = crypt.run_json("correct", missed, "--dice", "12346", "--reason", "a six")
        assert result["warnings"][0].startswith("Since an earlier correction, round 3 (#")

    def test_a_choice_that_nobody_made_takes_the_default(self, crypt):
        roll = self.play_round(crypt, "12345", "resolve")
        crypt.run_ok("correct", roll, "--dice", "66123", "--reason", "a pair")
        assert self.get_ghoul_wound_and_shock(crypt) == ("unharmed", 1)

    def test_shock_that_a_rest_would_have_cleared_is_not_dealt_now(self, crypt):
        roll = self.play_round(crypt, "12345 --auto", self.ROUND.format("12345 --auto"))
        crypt.run_script("fight end\nrest --all")
        crypt.run_ok("correct", roll, "--dice", "66123", "--reason", "a pair")
        assert self.get_ghoul_wound_and_shock(crypt) == ("unharmed", 0)
        assert crypt.run_json("show Vera")["bonus_dice"] == 0

    def test_a_round_that_is_only_rolled_is_played_with_the_right_sets(self, crypt):
        roll = self.play_round(crypt, "12345")
        crypt.run_script(f"correct {roll} --dice 66623 --reason typo\nresolve --auto")
        assert self.get_ghoul_wound_and_shock(crypt) == ("superficial", 0)
        assert crypt.run_json("verify")["ok"]

    def test_a_round_that_is_half_played_must_be_finished_first(self, crypt):
        roll = self.play_round(crypt, "66123", "resolve")
        assert "Finish that round" in crypt.run_refused(
            f"correct {roll} --dice 66623 --reason typo"
        )
        crypt.run_script(f"choose shock\ncorrect {roll} --dice 66623 --reason typo")
        assert self.get_ghoul_wound_and_shock(crypt) == ("superficial", 0)
