"""Which student a platform's name or number stands for."""

from collections import Counter
from collections.abc import Collection, Mapping

from autograder.classroom.course.gradebook import Student
from autograder.classroom.intake.ledger import Ledger
from autograder.classroom.intake.people import forms, safe_id, spellings
from autograder.classroom.intake.platforms import Owner
from autograder.errors import InputError

_IF_A_GROUP = "if it is a group, give the assignment's grading worksheet as --roster"


def is_called(student: Student, name: str, number: str) -> bool:
    """Sites may add a login or a group to the name, or put "Participant" in its place."""
    own, written = spellings(student), forms(name) | forms(name + number)
    full = forms(student.name) if len(student.name.split()) > 1 else set()
    return bool(own & written) or any(part in whole for part in full for whole in written)


class Directory:
    """Never guesses between two students: what is in doubt is left unplaced."""

    def __init__(
        self,
        known: dict[str, Student],
        roster: list[Student],
        ledger: Ledger,
        owners: Collection[Owner],
        aliases: Mapping[str, str] | None = None,
        is_individual: bool = False,  # Moodle's worksheet shows that its numbers are no groups'
    ) -> None:
        self.known, self._ledger = known, ledger
        self._aliases, self._is_individual = aliases or {}, is_individual
        self._roster = [(student, spellings(student)) for student in roster]
        self._namesakes = Counter(safe_id(owner.name).casefold() for owner in owners)
        self._numbers = Counter((owner.platform, owner.number) for owner in owners if owner.number)

    def student_for(self, owner: Owner) -> str:
        if self._numbers[owner.platform, owner.number] > 1:
            raise InputError(f"the number {owner.number} stands with more than one student's name")
        name = self._by_number(owner) or self._by_name(owner)
        if owner.number:
            self._ledger.of(name)["ids"][owner.platform] = owner.number
        if owner.platform == "moodle":
            self._ledger.of(name)["name"] = owner.name
        if name not in self.known:
            canvas = owner.number if owner.platform == "canvas" else None
            full = owner.name if owner.platform == "moodle" else None
            self.known[name] = Student(name, first_name=full, lms_user_id=canvas)
        return name

    def _by_number(self, owner: Owner) -> str | None:
        if not owner.number:
            return None
        name = self._ledger.student_with(owner.platform, owner.number)
        if owner.platform == "canvas" and not name:
            return next((s.id for s in self.known.values() if s.lms_user_id == owner.number), None)
        if owner.platform == "moodle" and name and not self._is_individual:
            student = self.known.get(name, Student(name))
            is_as_before = self._ledger.of(name).get("name") == owner.name
            if not (is_as_before or is_called(student, owner.name, owner.number)):
                raise InputError(
                    f"participant {owner.number} is {name}, not {owner.name!r}; {_IF_A_GROUP}"
                )
        return name

    def _by_name(self, owner: Owner) -> str:
        if owner.platform == "anonymous":
            return safe_id(f"anon_{owner.number}")
        own = safe_id(owner.name)
        shared = self._namesakes[own.casefold()] > 1
        if self._roster:
            return self._on_roster(owner, shared)
        if owner.platform == "folder":
            if shared:
                raise InputError(f"another student's name also becomes {own!r}; rename one folder")
            return own
        taken = self._ledger.platform_id(own, owner.platform)
        return f"{own}_{owner.number}" if owner.platform == "canvas" or shared or taken else own

    def _on_roster(self, owner: Owner, shared: bool) -> str:
        own = safe_id(owner.name)
        exact = [s for s, _ in self._roster if s.id in (own, owner.number)]
        exact = exact or [s for s, _ in self._roster if s.id == self._aliases.get(own)]
        if owner.platform == "moodle":  # its numbers are no one's id
            exact = []
        fitting = exact or [s for s, written in self._roster if written & forms(owner.name)]
        fitting = [
            student
            for student in fitting
            if not self._ledger.platform_id(student.id, owner.platform)
            and not (owner.platform == "canvas" and student.lms_user_id)
        ]
        if not fitting:
            advice = f"; {_IF_A_GROUP}" if owner.platform == "moodle" else ""
            raise InputError(f"{owner.name!r} is not on the roster{advice}")
        if len(fitting) > 1 or (shared and not exact):
            raise InputError(
                f"{owner.name!r} could be more than one student; use the platform's own list as "
                "the roster, which has its numbers"
            )
        return fitting[0].id
