"""The edits that a user makes to one node, each as a plan of splices."""

import ast
import difflib
from collections.abc import Sequence

from ...ir.errors import GraphModeError
from ..analysis.flow import Definition, Head, statements_in
from ..analysis.program import Program
from ..analysis.syntax import expression, parents
from ..text import Splice, Text, comments_in, parsed
from .layout import Layout
from .values import checked_name


def statement_named(program: Program, name: str) -> ast.stmt:
    if name and name in program.named:
        return program.named[name]
    if name.rpartition(".")[2].startswith("input_"):
        raise GraphModeError(f"`{name}` is not a statement; an input cannot be edited")
    raise unknown_node(name, list(program.named))


def holder_named(program: Program, name: str) -> ast.stmt | None:
    """The statement to work inside. With no name it is the function, or None for a cell."""
    return statement_named(program, name) if name else program.definition


def unknown_node(name: object, names: list[str]) -> GraphModeError:
    close = difflib.get_close_matches(str(name), names, n=1)
    hint = f"did you mean `{close[0]}`?" if close else "`dump()` lists the nodes"
    return GraphModeError(f"there is no node {name!r}; {hint}")


def statements_of(source: str) -> Text:
    text = parsed(source, "the new code")
    if not text.statements:
        raise GraphModeError("the new code holds no statement")
    return text


def body_of(program: Program, holder: ast.stmt | None) -> list[ast.stmt]:
    body: list[ast.stmt] = getattr(holder, "body", []) if holder else program.text.statements
    return body


def insert(layout: Layout, anchor: ast.stmt, side: str, source: str) -> list[Splice]:
    if side not in ("before", "after"):
        raise GraphModeError(f"the side must be 'before' or 'after', not {side!r}")
    code = layout.as_block(statements_of(source), anchor)
    if side == "before":
        return [layout.before(anchor, code)]
    if isinstance(anchor, ast.Return | ast.Raise | ast.Break | ast.Continue):
        raise GraphModeError(f"code after `{layout.program.labels[anchor].name}` would never run")
    return [layout.after(anchor, code)]


def insert_first(layout: Layout, holder: ast.stmt | None, source: str) -> list[Splice]:
    return [layout.at_top(body_of(layout.program, holder), statements_of(source))]


def outside_uses(program: Program, statement: ast.stmt) -> list[tuple[ast.stmt, str]]:
    """Who reads what a statement, or any statement inside it, binds."""
    flow, inside = program.scope_of(statement).flow, set(statements_in([statement]))
    uses = {
        (user, name)
        for one in inside
        for name in flow.heads[one].binds
        for user in flow.uses.get((one, name), ())
        if user not in inside
    }
    return sorted(uses, key=lambda use: (program.places[use[0]].order, use[1]))


def erase(layout: Layout, statement: ast.stmt) -> list[Splice]:
    labels = layout.program.labels
    if uses := outside_uses(layout.program, statement):
        user, name = uses[0]
        raise GraphModeError(
            f"cannot erase `{labels[statement].name}`: `{labels[user].name}` uses `{name}`"
        )
    return layout.removed({statement})


def replace(layout: Layout, old: ast.stmt, source: str) -> list[Splice]:
    """The new code's last value takes the place of the old statement's."""
    new = statements_of(source)
    last, rewiring, aliases = new.statements[-1], list[Splice](), list[str]()
    if isinstance(last, ast.Expr) and (prefix := _prefix(layout.text, old)):
        new = new.spliced([Splice(new.start(last), new.start(last), [prefix])], [])[0]
    else:
        for before, after in _successors(layout.program, old, new):
            renames = _renames(layout, old, before, after)
            rewiring += renames or ()
            aliases += [f"{before} = {after}"] * (renames is None)
    repeated = comments_in(source)
    comments = [comment for comment in layout.comments(old) if comment not in repeated]
    pieces = [layout.as_lines(comments, old), layout.as_block(new, old)]
    return [layout.replaced(old, [*pieces, layout.as_lines(aliases, old)]), *rewiring]


def _prefix(text: Text, old: ast.stmt) -> str:
    """What an expression needs in front of it to take the statement's place."""

    def code(node: ast.expr) -> str:
        return text.of(node) if node.lineno == node.end_lineno else ast.unparse(node)

    match old:
        case ast.Assign(targets):
            return "".join(f"{code(target)} = " for target in targets)
        case ast.AnnAssign(target, annotation, ast.expr()):
            return f"{code(target)}: {code(annotation)} = "
        case ast.AugAssign(target):
            return f"{code(target)} = "
    return "return " if isinstance(old, ast.Return) else ""


def _successors(program: Program, old: ast.stmt, new: Text) -> list[tuple[str, str]]:
    """Each old target that the new code does not bind, with the new one in its position."""
    bound = {name for one in statements_in(new.statements) for name in Head(one).binds}
    olds, news = targets_of(old), targets_of(new.statements[-1])
    if not any(isinstance(target, ast.Name) for target in news):
        return []
    pairs = []
    for index, before in enumerate(olds):
        if not isinstance(before, ast.Name) or before.id in bound:
            continue
        if len(olds) == len(news) and isinstance(after := news[index], ast.Name):
            pairs.append((before.id, after.id))
        elif any(name == before.id for _, name in outside_uses(program, old)):
            raise GraphModeError(
                f"the edit would leave `{before.id}` undefined or stale: no new target matches it"
            )
    return pairs


def _renames(layout: Layout, old: ast.stmt, name: str, new_name: str) -> list[Splice] | None:
    """Make the users of `old` read another name; None if one of them might notice."""
    program, text = layout.program, layout.text
    scope = program.scope_of(old)
    if name in program.declared or scope.is_inspected:
        return None
    splices = []
    for user in scope.flow.uses.get((old, name), ()):
        head = scope.flow.heads[user]
        if user is old or new_name in program.identifiers:
            return None
        if scope.flow.reaching(user, name) != {old}:
            return None
        if name in head.deferred | head.inner | head.uncertain | head.deletes:
            return None
        if isinstance(user, ast.AugAssign) and name in head.binds:
            return None
        if any(isinstance(node, ast.JoinedStr) for node in head.nodes):
            return None  # `f"{y=}"` prints the name
        splices += [
            Splice(text.start(node), text.end(node), [new_name], inline=True)
            for node in head.nodes
            if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Load)
        ]
    return splices


def targets_of(statement: ast.stmt) -> list[ast.expr]:
    match statement:
        case ast.Assign(targets):
            return [one for target in targets for one in _spread(target)]
        case ast.AugAssign(target) | ast.AnnAssign(target) | ast.For(target):
            return _spread(target)
    return [ast.Name(statement.name)] if isinstance(statement, Definition) else []


def _spread(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.Tuple | ast.List) else [node]


def value_of(statement: ast.stmt) -> ast.expr | None:
    is_simple = isinstance(statement, ast.Assign | ast.AnnAssign | ast.Expr | ast.Return)
    return getattr(statement, "value", None) if is_simple else None


def arguments_of(statement: ast.stmt) -> list[ast.expr]:
    match statement:
        case ast.Return(ast.Tuple(results)):
            return results
        case ast.Return(ast.expr() as only) | ast.If(only) | ast.While(only) | ast.For(iter=only):
            return [only]
        case ast.AugAssign(value=only):
            return [only]
    match value := value_of(statement):
        case ast.Call(args=arguments) | ast.BoolOp(values=arguments):
            return arguments
        case ast.BinOp(left, _, right):
            return [left, right]
        case ast.UnaryOp(operand=only):
            return [only]
        case ast.Compare(left, _, rights):
            return [left, *rights]
    return [value] if value else []


def keywords_of(statement: ast.stmt) -> dict[str, ast.expr]:
    call = None if isinstance(statement, ast.Return) else value_of(statement)
    words = call.keywords if isinstance(call, ast.Call) else []
    return {word.arg: word.value for word in words if word.arg}


def set_argument(layout: Layout, statement: ast.stmt, key: int | str, code: str) -> list[Splice]:
    name, arguments = layout.program.labels[statement].name, arguments_of(statement)
    if isinstance(key, str) and key not in keywords_of(statement):
        return [_new_keyword(layout, statement, key, _bare(code)[0])]
    if isinstance(key, int) and not -len(arguments) <= key < len(arguments):
        raise GraphModeError(f"`{name}` has {len(arguments)} arguments, and none at index {key}")
    old = arguments[key] if isinstance(key, int) else keywords_of(statement)[key]
    splices = [layout.fitted(*_bare(code), old, parents(statement)[old])]
    return layout.salvaged(statement, splices) + splices


def _bare(code: str) -> tuple[str, ast.expr]:
    """An expression without any comment or brackets round it."""
    text, syntax = expression(code, "the value")
    return text.of(syntax), syntax


def _new_keyword(layout: Layout, statement: ast.stmt, key: str, code: str) -> Splice:
    call, text = value_of(statement), layout.text
    if not isinstance(call, ast.Call) or isinstance(statement, ast.Return):
        name = layout.program.labels[statement].name
        raise GraphModeError(f"`{name}` is not a call, so it takes no keyword `{key}`")
    parts = [*map(text.of, call.args), *map(text.of, call.keywords)]
    parts.append(f"{checked_name(key)}={ast.unparse(expression(code)[1])}")
    close = text.end(call) - 1
    last_end = max(map(text.end, [call.func, *call.args, *call.keywords]))
    if last_end > close:  # a generator that shares the call's brackets
        return Splice(text.end(call.func), close + 1, [f"({', '.join(parts)})"])
    tail = "".join(line.partition("#")[0] for line in text.string[last_end:close].splitlines())
    separator = "" if len(parts) == 1 else " " if "," in tail else ", "
    return Splice(close, close, [separator + parts[-1]])


def set_output(layout: Layout, holder: ast.stmt | None, values: Sequence[str]) -> list[Splice]:
    """Change the last `return`, or a cell's last expression, or add one."""
    if holder and not isinstance(holder, ast.FunctionDef | ast.AsyncFunctionDef):
        raise GraphModeError("only a function or a cell has an output")
    if not values:
        raise GraphModeError("the output needs at least one value")
    code = ", ".join(ast.unparse(_bare(value)[1]) for value in values)
    line, body = f"return {code}" if holder else code, body_of(layout.program, holder)
    if not body:
        return insert_first(layout, holder, line)
    last = body[-1]
    if not isinstance(last, ast.Return if holder else ast.Expr):
        return [layout.after(last, layout.as_lines([line], last))]
    splices = [Splice(layout.text.start(last), layout.text.end(last), [line], inline=True)]
    return layout.salvaged(last, splices) + splices
