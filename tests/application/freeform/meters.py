"""Reading a freeform character's meters through the command line."""


def get_hp(rb, name):
    return rb.run_json("show", name)["meters"]["hp"]["value"]
