"""From a program's definitions to code that can pause, and the sites where it does."""

from __future__ import annotations
import __future__

import ast
import warnings
from abc import ABC
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from types import CellType, CodeType, FunctionType
from typing import Any, Generic, Protocol

from exactboard.models.programs.reading.calls import Calls
from exactboard.models.programs.reading.cutting import RUN, Cut, cut
from exactboard.models.programs.reading.effects import Effects
from exactboard.models.programs.reading.generators import KeptGenerators
from exactboard.models.programs.reading.hooks import Hooks, Plan
from exactboard.models.programs.reading.order import Orders
from exactboard.models.programs.reading.printing import WithoutPrinting
from exactboard.models.programs.reading.rerolls import Rerolls
from exactboard.models.programs.reading.source import Definition, codes_in
from exactboard.models.programs.reading.trees import statements
from exactboard.models.programs.running.details import Detail, Details, Order
from exactboard.models.programs.running.frames import Site
from exactboard.models.programs.running.runner import Runner
from exactboard.models.programs.running.signals import RUNNER, Place
from exactboard.models.programs.world import World


class Names:
    """Gives each variable of a rewritten program its `Detail`."""

    def __init__(self, details: Details, orders: Orders) -> None:
        self.details, self.orders = details, orders
        self.homes: dict[int, Definition] = {}
        self._fields: dict[tuple[type, tuple[str, ...]], list[Detail]] = {}

    def of_variable(self, code: CodeType, name: str) -> Detail:
        """Return the detail of a variable that some code uses."""
        home, calls = self.homes.get(id(code)), self.orders.calls
        is_outer = home is None or name in home.function.__code__.co_freevars
        key: Hashable = name if is_outer or name in calls.shared else (home, name)
        return self.details.of((home, name), name, self.orders.of_variable(key))

    def of_attribute(self, owner: type, name: str) -> Detail:
        """Return the detail of an attribute of a class's instances."""
        # The source spells a private name otherwise, and doesn't show a library's uses.
        others = set(owner.__mro__) - self.orders.calls.world.classes
        is_shown = "__" not in name and others <= {object, ABC, Generic, Protocol}
        order = self.orders.of_variable(name) if is_shown else Order.UNKNOWN
        return self.details.of((id(owner), name), name, order)

    def of_global(self, owner: object, name: str) -> Detail:
        """Return the detail of a variable that outlives calls. Only a module's order is known."""
        is_modules = isinstance(owner, dict) and RUNNER in owner
        order = self.orders.of_variable(name) if is_modules else Order.UNKNOWN
        return self.details.of((id(owner), name), name, order)

    def of_fields(self, owner: type, names: tuple[str, ...]) -> list[Detail]:
        """Return the details of an instance's attributes."""
        if (owner, names) not in self._fields:
            self._fields[owner, names] = own = [self.of_attribute(owner, name) for name in names]
            for detail in own:
                # A hash must be an int.
                detail.is_whole |= any(vars(x).get("__hash__") for x in owner.__mro__[:-1])
        return self._fields[owner, names]


def rewrite(world: World, runner: Runner) -> Names:
    """Give the functions of a copied program code that can pause, and the runner their sites."""
    definitions = world.definitions
    for simpler in KeptGenerators, WithoutPrinting, Rerolls:
        rewriter = simpler(Effects(Calls(world)))
        for each in definitions:
            rewriter.visit(each.node)
    entry = definitions[0].node
    effects = Effects(Calls(world))
    orders = Orders(effects, entry)
    plan, names = Plan(orders), Names(runner.details, orders)
    hooks, cuts = Hooks(orders, plan, entry), list[Cut]()
    for each in definitions:
        hooks.visit(each.node)
    runner.order_of = orders.of_variable
    runner.compares_identity = hooks.compares_identity
    for each in definitions:
        cut(each.node, set(each.function.__code__.co_freevars), plan, cuts)
        # A generator that can pause becomes a plain function, of which Python 3.13 warns.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            each.function.__code__ = _compiled(each)
        codes = list(codes_in(each.function.__code__))
        names.homes |= dict.fromkeys(map(id, codes), each)
        runner.pausable |= {id(x) for x in codes if _runs_in(x)}
        runs = {x.co_name: x for x in codes}
        runner.sites += [_site(x, runs[x.run], each, names) for x in cuts[len(runner.sites) :]]
    return names


def _runs_in(code: CodeType) -> bool:
    return any(name.startswith(RUN) for name in code.co_varnames)


def _compiled(definition: Definition) -> CodeType:
    """Return the code of a rewritten function, with the same free variables as it had."""
    node, old = definition.node, definition.function.__code__
    free = [name for name in old.co_freevars if name != "__class__"]
    node.name, node.decorator_list = "_eb_function", []
    node.body += statements(f"if 0: [{', '.join(old.co_freevars)}]", node)
    inner = f"class {definition.owner}: BODY" if definition.owner else "BODY"
    # The class gives private names their spelling, and mustn't itself become a free variable.
    names = [f"global {definition.owner}"] if definition.owner not in (None, *free) else []
    template = "\n ".join([f"def outer({', '.join(free)}):", *names, inner])
    module = ast.fix_missing_locations(ast.Module(statements(template, node, BODY=[node]), []))
    compiled = compile(module, old.co_filename, "exec", __future__.annotations.compiler_flag, True)
    code = next(x for x in codes_in(compiled) if x.co_name == node.name)
    assert code.co_freevars == old.co_freevars
    return code.replace(co_name=old.co_name, co_qualname=old.co_qualname)


def _site(own: Cut, run: CodeType, home: Definition, names: Names) -> Site:
    def detail(name: str) -> Detail:
        if name in own.temporaries:
            return names.details.of((run.co_name, name), *own.temporaries[name])
        return names.of_variable(run, name)

    variables = [*own.variables, *own.cells]
    resume = _resumer(run, home.function.__globals__, own.entry, len(own.variables), own.cells)
    place = Place(run.co_filename, own.line)
    details = list(map(detail, variables))
    return Site(
        resume, variables, details, place, own.is_pass, own.is_in_loop, own.tail, own.catches
    )


def _resumer(
    run: CodeType, namespace: dict[str, Any], entry: int, count: int, cells: Sequence[str]
) -> Callable[[Sequence[Any], object, int], object]:
    """Return the function that goes on from a cut, given what was saved, a value and a mode."""
    if not run.co_freevars:
        return partial(FunctionType(run, namespace), entry)
    places = [count + cells.index(x) if x in cells else None for x in run.co_freevars]

    def resume(saved: Sequence[Any], value: object, mode: int) -> object:
        closure = tuple([CellType() if place is None else saved[place] for place in places])
        return FunctionType(run, namespace, None, None, closure)(entry, saved[:count], value, mode)

    return resume
