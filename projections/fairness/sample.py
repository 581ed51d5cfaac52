"""A sample: the pooled tallies of one type of die, with the statistics that the tests need."""

from array import array
from collections import Counter
from collections.abc import Sequence
from math import ceil, comb

from msgspec import Struct

from rollbook.domain.dice.faces import format_face
from rollbook.projections.fairness.tally import Tally

_MAX_HISTOGRAM_BARS = 20
_MAX_PER_FACE_BARS = 100


class Bar(Struct, frozen=True):
    """A histogram bar: how often the faces from `first` to `last`, inclusive, were rolled."""

    first: int
    last: int
    count: int

    @property
    def face_count(self) -> int:
        return self.last - self.first + 1

    @property
    def count_per_face(self) -> float:
        return self.count / self.face_count


class Sample(Struct, frozen=True):
    """The statistics of `count` dice of one type.

    `match_count` is the number of pairs of dice that show the same face, and `total` is the sum of
    the faces. `most_deviant_bar` is the face whose count is furthest from its expected count.
    `histogram` has at most 20 bars. `per_face_histogram` has one bar per face, and is empty for a
    die with more than 100 sides.
    """

    sides: int
    count: int
    match_count: int
    total: int
    most_deviant_bar: Bar
    histogram: tuple[Bar, ...]
    per_face_histogram: tuple[Bar, ...]
    fate: bool = False

    @property
    def die_name(self) -> str:
        return "dF" if self.fate else f"d{self.sides}"

    @property
    def average(self) -> float:
        return self.get_face_value(self.total / self.count)

    @property
    def fair_average(self) -> float:
        return self.get_face_value((self.sides + 1) / 2)

    def get_face_value(self, face: float) -> float:
        """Return the numeric value of `face`.

        A Fate die is stored as a d3, so its value is `face - 2`.
        """
        return face - 2 if self.fate else face

    def format_face(self, face: int) -> str:
        return format_face(face, fate=self.fate)

    def format_bar_label(self, bar: Bar) -> str:
        return f"{bar.first}-{bar.last}" if bar.face_count > 1 else self.format_face(bar.first)


def pool_tallies(tallies: Sequence[Tally]) -> Sample:
    """Return the combined sample of `tallies`, which must all be of one type of die."""
    sides, count = tallies[0].sides, sum(tally.count for tally in tallies)
    is_sparse = count * _MAX_HISTOGRAM_BARS < sides
    face_counts: Counter[int] | array[int] = (
        Counter() if is_sparse else array("Q", [0]) * (sides + 1)
    )
    faces_per_bar = 1 if sides <= _MAX_HISTOGRAM_BARS else ceil(sides / (_MAX_HISTOGRAM_BARS // 2))
    bar_counts = [0] * ceil(sides / faces_per_bar)
    for tally in tallies:
        for face, occurrences in tally:
            face_counts[face] += occurrences
            bar_counts[(face - 1) // faces_per_bar] += occurrences
    faces = sorted(face_counts) if is_sparse else range(1, sides + 1)
    # If two faces deviate equally from the expected count, prefer the more frequent one.
    most_deviant_face = max(
        faces, key=lambda face: (abs(face_counts[face] * sides - count), face_counts[face])
    )
    charted_faces = range(1, sides + 1) if sides <= _MAX_PER_FACE_BARS else ()
    return Sample(
        sides,
        count,
        sum(comb(face_counts[face], 2) for face in faces),
        sum(face * face_counts[face] for face in faces),
        Bar(most_deviant_face, most_deviant_face, face_counts[most_deviant_face]),
        tuple(
            Bar(index * faces_per_bar + 1, min(sides, (index + 1) * faces_per_bar), bar_count)
            for index, bar_count in enumerate(bar_counts)
        ),
        tuple(Bar(face, face, face_counts[face]) for face in charted_faces),
        tallies[0].fate,
    )
