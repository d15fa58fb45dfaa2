"""The zip of feedback files for Canvas.

Canvas attaches each file to the upload with the same entry name, and shows it under that upload's file name. In a group
assignment every member receives it, even if the members are graded individually.
"""

from collections import defaultdict
from pathlib import PurePosixPath

from svmlab.grading.lms.canvas.file_types import render_as_file_type
from svmlab.grading.lms.canvas.marks import get_user_id
from svmlab.grading.lms.interface import Feedback, ReturnFiles, ReturnItem, UploadOrigin

INSTRUCTION = "Upload the feedback on the assignment's page, with Re-Upload Submissions."
MANUAL_REMEDY = "attach their page from feedback/ to a comment in SpeedGrader, for that student only"


def add_feedback(files: ReturnFiles, items: list[ReturnItem]) -> None:
    """Add to `files` the feedback file of each Canvas attachment, and the upload instruction.

    Each student whose feedback cannot be delivered that way gets a note for the instructor instead.
    """
    uploads_by_attachment: dict[int, list[tuple[ReturnItem, UploadOrigin]]] = defaultdict(list)
    for item in items:
        if item.origin and item.origin.attachment_id:
            uploads_by_attachment[item.origin.attachment_id].append((item, item.origin))
        else:
            _add_note(files, [item], "Canvas attaches it to an uploaded file")
    for uploads in uploads_by_attachment.values():
        _add_attachment_feedback(files, uploads)
    files.instructions.append(INSTRUCTION)


def _add_attachment_feedback(files: ReturnFiles, uploads: list[tuple[ReturnItem, UploadOrigin]]) -> None:
    """Add to `files` at most one feedback file for `uploads`, which all have the same Canvas attachment.

    An individual upload gets its uploader's feedback, and a group's gets the group feedback. Add a note instead for a
    student whose feedback would reach another account, or a group that may not see it, or if the attachment's file type
    is unsupported.
    """
    is_shared = any(origin.is_shared for _, origin in uploads)
    is_group = is_shared or any(origin.is_group for _, origin in uploads)
    own_uploads = [(item, origin) for item, origin in uploads if _is_own_account(item, origin)]
    items = [item for item, _ in uploads]
    if not own_uploads:
        _add_note(files, items, f"it would go to the account {uploads[0][1].number}")
        return

    item, origin = own_uploads[0]
    if not is_group:
        feedback: Feedback | None = item.feedback
        other_items = [other for other in items if other is not item]
        _add_note(files, other_items, f"it would go to the account {origin.number}")
        items = [item]
    elif not is_shared and all(member.group_feedback for member in items):
        feedback = item.group_feedback
    else:
        feedback = None

    if feedback is None:
        _add_note(files, items, "every member of their group would receive it")
    elif content := render_as_file_type(feedback, origin.entry_name):
        files.feedback_files[origin.entry_name] = content
    else:
        _add_note(files, items, f"Canvas would deliver it as a '{PurePosixPath(origin.entry_name).suffix}' file")


def _is_own_account(item: ReturnItem, origin: UploadOrigin) -> bool:
    """Return True if `origin` came from the Canvas account of the student of `item`.

    Compare the user ids, except for an anonymous or group upload, where `origin.is_from_own_account` decides.
    """
    if origin.is_anonymous or origin.is_group:
        return origin.is_from_own_account
    return get_user_id(item) == origin.number


def _add_note(files: ReturnFiles, items: list[ReturnItem], reason: str) -> None:
    """Append a line to `files.notes` for each of `items`: "STUDENT: no feedback, since REASON; MANUAL_REMEDY"."""
    files.notes += [f"{item.student}: no feedback, since {reason}; {MANUAL_REMEDY}" for item in items]
