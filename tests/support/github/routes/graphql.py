"""The part of the GraphQL API that deals with review threads."""

import functools

from tests.support.github.accounts import user_json
from tests.support.github.wire import Refusal, route

SCHEMA = """
scalar BigInt
scalar URI
scalar DateTime
enum DiffSide { LEFT RIGHT }
enum ReactionContent { THUMBS_UP THUMBS_DOWN LAUGH CONFUSED HEART HOORAY ROCKET EYES }
enum ReportedContentClassifiers { SPAM ABUSE OFF_TOPIC OUTDATED DUPLICATE RESOLVED }
interface Actor { login: String! }
type User implements Actor { login: String! }
type Bot implements Actor { login: String! }
type PageInfo { hasNextPage: Boolean!, endCursor: String }
type Reaction { content: ReactionContent!, user: User }
type ReactionConnection { nodes: [Reaction], pageInfo: PageInfo!, totalCount: Int! }
type PullRequestReviewComment {
  id: ID!, fullDatabaseId: BigInt, body: String!, url: URI!, createdAt: DateTime!, author: Actor
  viewerDidAuthor: Boolean!, isMinimized: Boolean!, minimizedReason: String, outdated: Boolean!
  path: String!, line: Int, originalLine: Int
  reactions(first: Int, last: Int, after: String, content: ReactionContent): ReactionConnection!
}
type PullRequestReviewCommentConnection { nodes: [PullRequestReviewComment], pageInfo: PageInfo!, totalCount: Int! }
type PullRequestReviewThread {
  id: ID!, isResolved: Boolean!, isOutdated: Boolean!, viewerCanResolve: Boolean!, viewerCanUnresolve: Boolean!
  resolvedBy: User, path: String!, line: Int, startLine: Int, originalLine: Int, diffSide: DiffSide!
  comments(first: Int, last: Int, after: String): PullRequestReviewCommentConnection!
}
type PullRequestReviewThreadConnection { nodes: [PullRequestReviewThread], pageInfo: PageInfo!, totalCount: Int! }
type PullRequest {
  id: ID!, number: Int!, headRefOid: String!
  reviewThreads(first: Int, last: Int, after: String): PullRequestReviewThreadConnection!
}
type Repository { pullRequest(number: Int!): PullRequest }
type Query { repository(owner: String!, name: String!): Repository, viewer: User! }
input ResolveReviewThreadInput { threadId: ID! }
input UnresolveReviewThreadInput { threadId: ID! }
input MinimizeCommentInput { subjectId: ID!, classifier: ReportedContentClassifiers! }
input UnminimizeCommentInput { subjectId: ID! }
type ThreadPayload { thread: PullRequestReviewThread, clientMutationId: String }
type Minimizable { isMinimized: Boolean!, minimizedReason: String }
type MinimizePayload { minimizedComment: Minimizable, unminimizedComment: Minimizable, clientMutationId: String }
type Mutation {
  resolveReviewThread(input: ResolveReviewThreadInput!): ThreadPayload
  unresolveReviewThread(input: UnresolveReviewThreadInput!): ThreadPayload
  minimizeComment(input: MinimizeCommentInput!): MinimizePayload
  unminimizeComment(input: UnminimizeCommentInput!): MinimizePayload
}
"""
REACTION_NAMES = {"+1": "THUMBS_UP", "-1": "THUMBS_DOWN"}
ERROR_TYPES = {403: "FORBIDDEN", 404: "NOT_FOUND", 422: "EXCESSIVE_PAGINATION"}


@functools.cache
def schema():
    from graphql import build_schema

    return build_schema(SCHEMA)


def connection(nodes):
    def resolve(_, first=None, last=None, after=None, content=None):
        if not 1 <= (first or last or 0) <= 100:
            raise Refusal(422, "You must provide a `first` or `last` value between 1 and 100.")
        items = [node for node in nodes if content is None or node["content"] == content]
        start = max(0, len(items) - last) if last else int(after or 0)
        end = start + (first or last)
        info = {"hasNextPage": end < len(items), "endCursor": str(end) if items else None}
        return {"nodes": items[start:end], "pageInfo": info, "totalCount": len(items)}

    return resolve


class Root:
    def __init__(self, request):
        self.request, self.token = request, request.token
        self.viewer = {"login": self.token.login}

    def comment_node(self, pull, comment):
        login = comment["user"]["login"]
        reactions = [
            {"content": REACTION_NAMES.get(each["content"], each["content"].upper()), "user": each["user"]}
            for each in pull.reactions.get(comment["id"], [])
        ]
        return {
            "id": comment["node_id"],
            "fullDatabaseId": str(comment["id"]),
            "body": comment["body"],
            "url": comment["html_url"],
            "createdAt": comment["created_at"],
            "author": {"login": login.removesuffix("[bot]"), "__typename": user_json(login)["type"]},
            "viewerDidAuthor": login == self.token.login,
            "isMinimized": comment["node_id"] in pull.minimized,
            "minimizedReason": pull.minimized.get(comment["node_id"]),
            "outdated": comment["line"] is None,
            "path": comment["path"],
            "line": comment["line"],
            "originalLine": comment["original_line"],
            "reactions": connection(reactions),
        }

    def thread_node(self, pull, thread):
        first, allowed = thread.comments[0], self.token.may(pull.repo, "contents:write")
        return {
            "id": thread.id,
            "isResolved": thread.resolved,
            "isOutdated": thread.outdated,
            "viewerCanResolve": allowed and not thread.resolved,
            "viewerCanUnresolve": allowed and thread.resolved,
            "resolvedBy": thread.resolved_by and {"login": thread.resolved_by},
            "path": thread.path,
            "line": thread.line,
            "startLine": first["start_line"],
            "originalLine": first["original_line"],
            "diffSide": first["side"],
            "comments": connection([self.comment_node(pull, comment) for comment in thread.comments]),
        }

    def repository(self, _, owner, name):
        repo = self.request.github.open_repo(self.request, owner, name, "pull_requests:read")

        def pull_node(_, number):
            pull = repo.pull(number)
            threads = connection([self.thread_node(pull, thread) for thread in pull.threads])
            return {"id": f"PR_{pull.id}", "number": number, "headRefOid": pull.head, "reviewThreads": threads}

        return {"pullRequest": pull_node}

    def owner_of(self, identifier, identifiers, need):
        for repo in self.request.github.repos.values():
            for pull in repo.pulls:
                if identifier in identifiers(pull):
                    self.request.github.open_repo(self.request, repo.owner, repo.name, need)
                    return pull
        raise Refusal(404, f"Could not resolve to a node with the global id of '{identifier}'")

    def change_thread(self, identifier, action):
        pull = self.owner_of(identifier, lambda pull: [thread.id for thread in pull.threads], "contents:write")
        thread = next(thread for thread in pull.threads if thread.id == identifier)
        getattr(pull, action)(thread, self.token.login)
        return {"thread": self.thread_node(pull, thread)}

    def owner_of_text(self, identifier):
        def identifiers(pull):
            return [each["node_id"] for each in (*pull.comments, *pull.review_comments, *pull.reviews)]

        return self.owner_of(identifier, identifiers, "pull_requests:write")

    def minimize(self, fields):
        self.owner_of_text(fields["subjectId"]).minimized[fields["subjectId"]] = fields["classifier"].lower()
        return {"minimizedComment": {"isMinimized": True, "minimizedReason": fields["classifier"].lower()}}

    def unminimize(self, fields):
        self.owner_of_text(fields["subjectId"]).minimized.pop(fields["subjectId"], None)
        return {"unminimizedComment": {"isMinimized": False}}

    @property
    def fields(self):
        return {
            "viewer": self.viewer,
            "repository": self.repository,
            "resolveReviewThread": lambda _, **given: self.change_thread(given["input"]["threadId"], "resolve"),
            "unresolveReviewThread": lambda _, **given: self.change_thread(given["input"]["threadId"], "unresolve"),
            "minimizeComment": lambda _, **given: self.minimize(given["input"]),
            "unminimizeComment": lambda _, **given: self.unminimize(given["input"]),
        }


@route("POST", "/graphql")
def execute(request):
    from graphql import graphql_sync

    if request.token is None:
        raise Refusal(401, "This endpoint requires you to be authenticated.")
    query, variables = request.json["query"], request.json.get("variables")
    result = graphql_sync(schema(), query, Root(request).fields, variable_values=variables)
    errors = []
    for error in result.errors or []:
        if isinstance(error.original_error, Refusal):
            errors.append(error.formatted | {"type": ERROR_TYPES[error.original_error.reply.status]})
        else:
            request.github.violations.append(f"GraphQL: {error.message}")
            errors.append(error.formatted)
    return {"data": result.data} | ({"errors": errors} if errors else {})
