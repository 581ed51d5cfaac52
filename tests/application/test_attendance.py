"""When a witness expects to be called to contribute to a roll."""

from rollbook.application.witness.attendance import Attendance


def list_expected_seconds(actions, duration_seconds):
    """Deliver event `t` at each second `t`, and return the seconds at
    which the witness was offering.

    `actions` maps a second to a function that is called with the `Attendance` at that second.
    """
    second = 0
    attendance = Attendance(lambda: second)
    for second in range(duration_seconds):
        attendance.record_events(second, second)
        actions.get(second, lambda _: None)(attendance)
    return [n for n in range(duration_seconds) if attendance.was_offering(n)]


def test_a_witness_expects_calls_from_the_end_of_the_grace_period_until_it_stops():
    actions = {1: Attendance.start_offering, 5: Attendance.stop_offering}
    assert list_expected_seconds(actions, 9) == [3, 4, 5]


def test_each_missed_call_excuses_the_room_for_twice_as_long():
    actions = {
        0: Attendance.start_offering,
        4: lambda attendance: attendance.record_missed_call(3),
        16: lambda attendance: attendance.record_missed_call(16),
    }
    # 3 seconds for the answer, a pause of 5 and then 10 seconds, and 1.5 seconds of grace.
    assert list_expected_seconds(actions, 32) == [2, 14, 15, 31]
