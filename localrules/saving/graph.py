"""Objects as JSON and named arrays, and back again.

Plain values stand for themselves. Anything else is a JSON object with one of these keys:

    "list", "tuple"   its items
    "name"            an array, a generator, a dict or one of `kinds`, at the first place that
                      holds it, with "array", "masked", "view", "rng", "items" or "kind"
    "same"            the name of something that was held before
"""

import re
from typing import Any

import numpy as np

from localrules.backend import is_array, to_host
from localrules.saving.kinds import DERIVED, FIELDS, all_kinds, name_of
from localrules.state import find
from localrules.views import View, views_among


class Refusal(Exception):
    """The file is sound, but this program cannot use it."""


class Writer:
    """Describes `thing` as `graph`, which refers to `arrays` by name."""

    def __init__(self, thing: object) -> None:
        self.arrays: dict[str, np.ndarray] = {}
        self.names: dict[int, tuple[str, Any]] = {}  # Holding a thing keeps its id from reuse.
        self.taken = {"format", "graph", "file", "allow_pickle"}
        self.views = views_among(find(thing))
        self.graph = self.node(thing, ("rule",))

    def node(self, thing: Any, path: tuple[Any, ...]) -> Any:
        thing = thing.item() if isinstance(thing, np.generic) else thing
        if thing is None or isinstance(thing, bool | int | float | str):
            return thing
        if isinstance(thing, list | tuple):
            items = [self.node(part, (*path, i)) for i, part in enumerate(thing)]
            if type(thing) in (list, tuple):
                return {type(thing).__name__: items}
            return {"tuple": items, "kind": self.kind(thing, path)}
        if id(thing) in self.names:
            return {"same": self.names[id(thing)][0]}
        name = self.new_name(path)
        self.names[id(thing)] = name, thing
        return {"name": name} | self.contents(thing, name, path)

    def new_name(self, path: tuple[Any, ...]) -> str:
        name = re.sub(r"[^\w.]", "_", ".".join(map(str, path[1:] or path)), flags=re.ASCII)
        while name in self.taken:
            name += "_"
        self.taken.add(name)
        return name

    def contents(self, thing: Any, name: str, path: tuple[Any, ...]) -> dict[str, Any]:
        if isinstance(thing, np.ma.MaskedArray):
            return {"masked": [thing.data.tolist(), np.ma.getmaskarray(thing).tolist()]}
        if id(thing) in self.views:
            owner, view = self.views[id(thing)]
            return {"view": view, "of": self.node(owner, (*path, "whole"))}
        if is_array(thing) and thing.dtype.kind != "O":
            self.arrays[name] = to_host(thing)
            return {"array": name}
        if isinstance(thing, np.random.Generator) and type(thing.bit_generator) is np.random.PCG64:
            return {"rng": thing.bit_generator.state}
        node: dict[str, Any] = {}
        if not isinstance(thing, dict) or name_of(type(thing)):
            node["kind"] = self.kind(thing, path)
            # The network comes first, so that its arrays are named after their place in it.
            own = sorted(vars(thing).items(), key=lambda item: item[0] not in ("net", "layers"))
            node["fields"] = {
                FIELDS.get(key, key): self.node(part, (*path, key))
                for key, part in own
                if key not in DERIVED
            }
            node["order"] = [FIELDS.get(key, key) for key in vars(thing) if key not in DERIVED]
        if isinstance(thing, dict):
            node["items"] = [
                [self.node(key, path), self.node(part, (*path, key))] for key, part in thing.items()
            ]
        return node

    def kind(self, thing: object, path: tuple[Any, ...]) -> str:
        kind = name_of(type(thing))
        if kind is None:
            cure = "Keep only arrays, numbers, text, layers, and lists or dicts of them on a rule."
            if path[-1] == "constraint":
                cure = "Write it as a subclass of constraints.Constraint, or set it to None first."
            where = ".".join(map(str, path))
            raise TypeError(f"Cannot save {where}, which holds a {type(thing).__name__}. {cure}")
        return kind


class Reader:
    """Makes the objects that a graph describes. No constructor runs."""

    def __init__(self, archive: Any) -> None:
        self.archive, self.kinds = archive, all_kinds()
        self.made: dict[str, Any] = {}

    def read(self, node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        if "same" in node:
            return self.made[node["same"]]
        if "list" in node:
            return [self.read(part) for part in node["list"]]
        if "tuple" in node:
            items = map(self.read, node["tuple"])
            return tuple.__new__(self.kind(node) if "kind" in node else tuple, items)
        thing = self.made[node["name"]] = self.blank(node)
        if "fields" in node:
            attributes = {field: attribute for attribute, field in FIELDS.items()}
            values = {field: self.read(part) for field, part in dict(node["fields"]).items()}
            order = node.get("order", values)
            vars(thing).update({attributes.get(field, field): values[field] for field in order})
        for key, part in node.get("items", []):
            key = self.read(key)
            thing[key] = self.read(part)
        return thing

    def blank(self, node: dict[str, Any]) -> Any:
        if "masked" in node:
            return np.ma.masked_array(*node["masked"])
        if "array" in node:
            return self.archive[node["array"]]
        if "view" in node:
            offset, shape, strides, axes = node["view"]
            view, owner = View(offset, tuple(shape), tuple(strides), axes), self.read(node["of"])
            if not (owner.flags.c_contiguous and axes == owner.ndim and view.fits(owner.size)):
                raise ValueError("a view lies outside its array")
            return view.of(owner)
        if "rng" in node:
            rng = np.random.default_rng()
            rng.bit_generator.state = node["rng"]
            return rng
        if "kind" not in node:
            return {}
        kind = self.kind(node)
        return dict.__new__(kind) if issubclass(kind, dict) else object.__new__(kind)

    def kind(self, node: dict[str, Any]) -> Any:
        if node["kind"] not in self.kinds:
            name = str(node["kind"]).removeprefix("user:")
            raise Refusal(f"it needs the class {name}. Define or import that first")
        return self.kinds[node["kind"]]
