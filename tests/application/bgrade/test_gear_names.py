"""Weapons and armour are named in words, and not by their hyphenated keys."""


def test_a_hyphenated_key_is_described_in_words(rb):
    rb.create_campaign("Crypt --system bgrade")
    rb.run_setup_script("""
        character add Rex body=2 dex=2 weapon=dagger,tommy-gun
        character add Ghoul body=3 --npc
        fight start Crypt Rex vs Ghoul
        declare Rex draw tommy-gun
        round --auto
        declare Rex attack Ghoul --with tommy-gun
    """)
    log = rb.run_ok("log")
    assert "draws tommy gun" in log
    assert "readies the tommy gun" in log
    assert "attacks Ghoul with tommy gun" in log
