"""A scripted session for each game, in which every command runs at least once."""

# The lines run in order. The first column says who may run the line: only the GM, also Ann, or
# any player. LATEST is replaced by the number of the newest event.
COMMON_SCRIPT = """
GM   session start
any  session mix red herring
GM   character merge Heroine Hero
GM   imports withdraw 1
GM   character add Extra --npc
GM   character rename Extra Spare
GM   character retire Spare
GM   character set Hero dice=ledger
GM   character add Stray
GM   character claim Stray --player Dee
GM   character release Stray
GM   character retire Stray
GM   condition add Hero wet
GM   condition end Hero wet
any  roll 2d6+1 --for luck
Ann  roll 1d20 --by Hero
GM   roll 1d20 --by Foe
GM   roll 1d20 --by Hero --dice 20
GM   roll 1d20 --by Hero --secret
GM   roll 1d20 --by Hero --words chosen
GM   note The door is open
GM   undo
GM   scene The cellar
GM   passage drop LATEST
GM   passage pin LATEST
GM   passage add It is cold
GM   passage reset LATEST
GM   thread open Find the key
GM   thread close key --outcome Found
any  post Is anyone hungry --aside
Ann  post I go first --by Hero
Ann  amend LATEST I go last
GM   post Who goes there --by Foe
GM   amend LATEST --withdraw
any  star 4
GM   give Hero crowns --count 30
Ann  give Friend crowns --count 5 --from Hero
Ann  take Hero crowns --for bread
GM   character add Lurker --hidden
GM   note He has the key --on Lurker
GM   character reveal Lurker
GM   character retire Lurker
GM   time 5m
GM   rest Hero
any  dispute 4 That is not my name
GM   ruling 4 uphold It is
GM   roll 1d20 --dice 2
GM   correct LATEST --dice 12 --reason typo
GM   adjust Hero dead=no --reason test
GM   fight start Brawl Hero vs Foe
GM   fight join Friend
GM   fight leave Friend --flee
"""
ENDING_SCRIPT = """
GM   kill Foe
GM   session end
"""
D100_SCRIPT = """
GM   rule ties=attacker
Ann  check Hero action --target 50
Ann  check Hero action --against Foe:reaction
GM   check Hero action --against Friend:reaction
GM   check Hero action --dice 99
GM   check Hero action --secret
Ann  attack Hero Foe --with primary
GM   attack Hero Foe --defend-with none --dice 1,100
GM   attack Hero Foe --dice 1,100
GM   attack Foe Hero
Ann  defend Hero --with primary
GM   check Hero action --bonus 5
GM   check Hero,Friend action --target 50 --dice Hero=55
GM   attack Foe Hero --defended-by Friend --bonus -5 --dice 1,100
GM   attack Foe Friend --wait --dice 1
GM   defend Friend --by Hero --bonus 100 --dice 50
GM   attack Foe Friend --wait --dice 1
Ann  defend Friend --by Hero
GM   rule healing=marked
GM   character set Hero heals=primary
GM   hurt Hero 5
GM   heal Hero 5
GM   heal Hero 5 --by Hero
Ann  heal Friend --by Hero --with primary
GM   character add Novice --player Ann
GM   character roll Novice --powers 0 --witness GM --dice 9,8,7,1
Ann  character assign Novice action=7 reaction=9 resistance=8
GM   character roll Brute --powers 0 --witness GM --npc
GM   fight end
"""
BGRADE_SCRIPT = """
GM   rule difficulty=meet
Ann  declare Hero defend
Ann  declare Hero draw dagger
Ann  declare Hero cast "Magic Missile" Foe
Ann  declare Hero pray Bless
Ann  declare Hero pray Bless Hero Foe
Ann  declare Hero do leaps --for luck
Ann  declare Hero check body+brawl --difficulty 3
GM   declare Hero attack Foe --bonus 3
GM   declare Hero cast "Magic Missile" Foe --ritual
GM   declare Hero pray Bless --congregation 30
GM   declare Hero pray Bless --faith same
GM   declare Hero,Foe defend
GM   declare --again
GM   declare Foe check body
Ann  declare Hero attack Foe --prefer knockdown
GM   cover Hero 7
GM   dice Hero 5558812
GM   round --dice Foe=12
Ann  pick Hero 3x5
GM   resolve
Ann  choose knockdown
Ann  declare Hero attack Foe
GM   round --dice Hero=99123456
GM   resolve
GM   choose maneuver --auto
GM   fight end
Ann  check Hero body+brawl --difficulty 4
Ann  check Hero body --against Foe:body
GM   check Hero body --against Friend:body
GM   check Hero body --against Foe:body --bonus 2
GM   check Hero body --bonus 1
GM   check Hero,Friend body
GM   check Hero body --dice 5,5
GM   cast Hero "Magic Missile" Foe --calm --dice 1,2,3,4,5,6
GM   pray Hero Bless --dice 1,2,3,4
Ann  penance start Hero Bless --kind meditation
GM   time 20m
GM   penance done Hero Bless
Ann  pray Hero Bless
GM   hurt Friend --wounds 1
GM   treat Friend --by Hero --bonus 1
GM   hurt Friend --wounds 1
Ann  treat Friend --by Hero
GM   heal Friend --wounds 1
Ann  cast Hero "Magic Missile" Foe
GM   equip Hero light
GM   hurt Hero --shock 1
GM   repair Hero
GM   unequip Hero light
"""
FREEFORM_SCRIPT = """
Ann  roll str --by Hero --target 10
Ann  roll 1d20 --by Hero --times 2 --against Foe:ac
GM   roll str --by Hero,Friend --target 10
Ann  initiative Hero --only
GM   initiative Hero=20 Foe=5
Ann  delay
GM   next
GM   order Hero --before Foe
Ann  attack Hero Foe --damage 1
GM   attack Hero Foe --dice 19,1
GM   attack Foe Hero --dice 1
GM   initiative Hero=20 Foe=5 --again
Ann  next
GM   hurt Hero 1d4 --by Foe
GM   heal Hero 2
GM   fight end
"""
SHEETS = {
    "d100": "primary=18 action=15 reaction=16 resistance=13",
    "bgrade": "dex=4 sword=3 spellcasting=3 faith=2 caster=yes weapon=sword,dagger",
    "freeform": "hp=30 ac=12 str=2 hit=1d20+4 damage=1d6+@str",
}
SCRIPTS_BY_GAME = {"d100": D100_SCRIPT, "bgrade": BGRADE_SCRIPT, "freeform": FREEFORM_SCRIPT}


def create_campaign(rb, game):
    rb.run_ok(f"init Test --system {game}")
    for name, owner in (("Hero", "--player Ann"), ("Friend", "--player Bob"), ("Foe", "--npc")):
        rb.run_ok(f"character add {name} {SHEETS[game]} {owner}")
    rb.run_ok("import - --sides 20 --by Heroine", stdin="12\n7\n")


def iter_script_lines(game, get_latest_n=lambda: 1):
    """Yield `(permission, line)` for each line of the script of `game`.

    `get_latest_n` returns the number of the newest event. It is called just before a line with
    LATEST is yielded.
    """
    for entry in filter(None, (COMMON_SCRIPT + SCRIPTS_BY_GAME[game] + ENDING_SCRIPT).splitlines()):
        permission, line = entry.split(maxsplit=1)
        yield permission, line.replace("LATEST", str(get_latest_n())) if "LATEST" in line else line
