"""Reviews and their inline comments."""

from tests.support.github.routes.comments import READ, WRITE
from tests.support.github.wire import (
    MAX_BODY_CHARACTERS,
    Refusal,
    Reply,
    checked_body,
    invalid,
    not_found,
    one_of,
    page_of,
    route,
)

STATES = {None: "PENDING", "COMMENT": "COMMENTED", "APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED"}


def unprocessable(reason):
    return Refusal(422, "Unprocessable Entity", errors=[reason])


def check_can_review(request, pull, commit):
    if any(each["state"] == "PENDING" and each["user"]["login"] == request.token.login for each in pull.reviews):
        raise unprocessable("User can only have one pending review per pull request")
    if pull.repo.git.resolve(commit) != commit or pull.repo.git.merge_base(commit, pull.head) != commit:
        raise unprocessable("The commitOID is not part of the pull request")


def start_thread(pull, review, fields):
    place = {name: fields[name] for name in ("side", "start_line") if name in fields}
    pull.review_comment(
        fields["body"], fields["path"], fields.get("line"), review["user"]["login"], review=review, **place
    )


@route("POST", "R/pulls/{pull_number}/reviews", WRITE)
def create_review(request, repo, pull_number):
    pull, fields = repo.pull(pull_number), request.json
    commit, comments = fields.get("commit_id", pull.head), fields.get("comments", [])
    check_can_review(request, pull, commit)
    if fields.get("event") and not (fields.get("body") or comments):
        raise unprocessable("You need to leave a comment indicating the requested changes.")
    if any(len(each.get("body", "")) > MAX_BODY_CHARACTERS for each in (fields, *comments)):
        raise unprocessable("Body is too long (maximum is 65536 characters)")
    for comment in comments:
        if "subject_type" in comment:
            raise unprocessable("Field is not defined on DraftPullRequestReviewThread")
        if fault := pull.anchor_fault(comment, commit):
            raise unprocessable(fault)
    review = pull.add_review(fields.get("body", ""), request.token.login, commit, STATES[fields.get("event")])
    for comment in comments:
        start_thread(pull, review, comment)
    return review


@route("GET", "R/pulls/{pull_number}/reviews", READ)
def list_reviews(request, repo, pull_number):
    viewer = request.token and request.token.login
    reviews = repo.pull(pull_number).reviews
    return page_of(request, [each for each in reviews if each["state"] != "PENDING" or each["user"]["login"] == viewer])


@route("PUT", "R/pulls/{pull_number}/reviews/{review_id}", WRITE)
def edit_review(request, repo, pull_number, review_id):
    review = one_of(repo.pull(pull_number).reviews, review_id)
    review["body"] = checked_body(request.json.get("body"), "PullRequestReview")
    return review


@route("DELETE", "R/pulls/{pull_number}/reviews/{review_id}", WRITE)
def delete_review(request, repo, pull_number, review_id):
    pull = repo.pull(pull_number)
    review = one_of(pull.reviews, review_id)
    if review["state"] != "PENDING":
        raise unprocessable("Can not delete a non-pending pull request review")
    pull.reviews.remove(review)
    pull.threads[:] = [each for each in pull.threads if each.comments[0]["pull_request_review_id"] != review["id"]]
    return review


@route("GET", "R/pulls/{pull_number}/reviews/{review_id}/comments", READ)
def comments_of_review(request, repo, pull_number, review_id):
    pull = repo.pull(pull_number)
    review = one_of(pull.reviews, review_id)
    return page_of(request, [each for each in pull.review_comments if each["pull_request_review_id"] == review["id"]])


@route("GET", "R/pulls/{pull_number}/comments", READ)
def list_review_comments(request, repo, pull_number):
    pull = repo.pull(pull_number)
    pending = {review["id"] for review in pull.reviews if review["state"] == "PENDING"}
    return page_of(request, [each for each in pull.review_comments if each["pull_request_review_id"] not in pending])


@route("POST", "R/pulls/{pull_number}/comments", WRITE)
def create_review_comment(request, repo, pull_number):
    pull, fields = repo.pull(pull_number), request.json
    if "in_reply_to" in fields:
        return reply(request, repo, pull_number, str(fields["in_reply_to"]))
    checked_body(fields.get("body"), "PullRequestReviewComment")
    check_can_review(request, pull, fields["commit_id"])
    if fault := pull.anchor_fault(fields, fields["commit_id"]):
        raise invalid("PullRequestReviewComment", "pull_request_review_thread.line", fault)
    start_thread(pull, pull.add_review("", request.token.login, fields["commit_id"]), fields)
    return Reply(201, pull.review_comments[-1])


@route("POST", "R/pulls/{pull_number}/comments/{comment_id}/replies", WRITE)
def reply(request, repo, pull_number, comment_id):
    pull = repo.pull(pull_number)
    thread = next((thread for thread in pull.threads if str(thread.comments[0]["id"]) == comment_id), None)
    if thread is None:  # replies to replies are not supported
        raise not_found()
    check_can_review(request, pull, pull.head)
    pull.reply(thread, checked_body(request.json.get("body"), "PullRequestReviewComment"), request.token.login)
    return Reply(201, thread.comments[-1])
