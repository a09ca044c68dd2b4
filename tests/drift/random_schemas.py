"""Random schemas, edits to them, and instances, made without any of the code under test."""

import copy

NAMES = ["a", "b", "c", "description"]
SCALARS = [None, True, False, 0, 1, 2, 3, 6, -1, 1.5, "", "a", "b", "ab", "abc", "1"]
BOUNDS = {
    "string": [
        ("minLength", [1, 2]),
        ("maxLength", [1, 2]),
        ("pattern", ["^a", "b$", "^[ab]*$"]),
    ],
    "number": [
        *(
            (k, [0, 1, 2])
            for k in ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
        ),
        ("multipleOf", [2, 3]),
    ],
    "array": [("minItems", [1, 2]), ("maxItems", [1, 2]), ("uniqueItems", [True])],
    "object": [
        ("minProperties", [1]),
        ("maxProperties", [1, 2]),
        ("dependentRequired", [{"a": ["b"]}, {"b": ["c"]}]),
    ],
}
BOUNDS["integer"] = BOUNDS["number"]


def document(rng):
    return {**record(rng, 2), "$defs": {"shared": record(rng, 1)}}


def record(rng, depth):
    names = rng.sample(NAMES, rng.randint(1, 3))
    return {
        "type": "object",
        "properties": {name: schema(rng, depth - 1) for name in names},
        "required": [name for name in names if rng.random() < 0.3],
    }


def schema(rng, depth):
    kinds = ["string", "integer", "number", "boolean", "enum", "nullable", "ref"]
    if depth > 0:
        kinds += [
            "object",
            "object",
            "array",
            "anyOf",
            "oneOf",
            "allOf",
            "map",
            "tuple",
            "tagged",
        ]
    match rng.choice(kinds):
        case "enum":
            return {"enum": rng.sample(SCALARS[3:], 2)}
        case "nullable":
            return {"type": [rng.choice(["string", "integer"]), "null"]}
        case "ref":
            return {"$ref": "#/$defs/shared"}
        case "object":
            return record(rng, depth)
        case "array":
            return {"type": "array", "items": schema(rng, depth - 1)}
        case "tuple":
            return {
                "type": "array",
                "prefixItems": [schema(rng, 0)],
                "items": schema(rng, 0),
            }
        case "map":
            return {"type": "object", "additionalProperties": schema(rng, depth - 1)}
        case "allOf":
            return {"allOf": [record(rng, depth), record(rng, depth)]}
        case "anyOf" | "oneOf" as union:
            return {union: [schema(rng, depth - 1) for _ in range(2)]}
        case "tagged":
            branches = [record(rng, depth) for _ in range(2)]
            for tag, branch in zip("ab", branches, strict=True):
                branch["properties"]["kind"] = {"const": tag}
                branch["required"].append("kind")
            return {"oneOf": branches}
        case kind:
            node = {"type": kind}
            if kind in BOUNDS and rng.random() < 0.5:
                keyword, values = rng.choice(BOUNDS[kind])
                node[keyword] = rng.choice(values)
            return node


def nodes(node):
    yield node
    for keyword in ("properties", "$defs"):
        for child in node.get(keyword, {}).values():
            yield from nodes(child)
    for keyword in ("anyOf", "oneOf", "allOf", "prefixItems"):
        for child in node.get(keyword, ()):
            yield from nodes(child)
    for keyword in ("items", "additionalProperties"):
        if isinstance(node.get(keyword), dict):
            yield from nodes(node[keyword])


def edited(rng, root):
    """One or two random edits, which may well change nothing."""
    root = copy.deepcopy(root)
    for _ in range(rng.randint(1, 2)):
        node = rng.choice(list(nodes(root)))
        kind, draw = node.get("type"), rng.random()
        union = next((k for k in ("anyOf", "oneOf") if k in node), None)
        if draw < 0.15 and node is not root:
            node.clear()
            node.update(schema(rng, 1))
        elif draw < 0.3 and (loose := [k for k in node if k not in ("$defs", "type")]):
            del node[rng.choice(loose)]
        elif union and draw < 0.7:
            node[union].insert(rng.randint(0, 2), schema(rng, 1))
        elif union:
            node["oneOf" if union == "anyOf" else "anyOf"] = node.pop(union)
        elif "enum" in node:
            node["enum"] = (
                rng.sample(SCALARS[3:], 1) if draw < 0.6 else node["enum"][:1]
            )
        elif "properties" in node and draw < 0.85:
            edit_record(rng, node)
        elif isinstance(kind, str) and kind in BOUNDS:
            keyword, values = rng.choice(BOUNDS[kind])
            node[keyword] = rng.choice(values)
    return root


def edit_record(rng, node):
    name, other = rng.sample(NAMES, 2)
    match rng.randrange(6):
        case 0 | 1:
            node["properties"][name] = schema(rng, 1)
        case 2:
            node["required"] = sorted(set(node.get("required", ())) ^ {name})
        case 3:
            node["additionalProperties"] = False
        case 4:
            node |= {"if": {"required": [name]}, "then": {"required": [other]}}
        case 5:
            node[rng.choice(["anyOf", "oneOf"])] = [
                {"required": [name]},
                {"required": [other]},
            ]


def instance(rng, root, node, depth=0):
    """A value with only declared properties. It is often, but not always, valid."""
    if "$ref" in node:
        return (
            instance(rng, root, root["$defs"]["shared"], depth + 1) if depth < 5 else {}
        )
    if "allOf" in node:
        parts = [instance(rng, root, part, depth) for part in node["allOf"]]
        objects = [part for part in parts if isinstance(part, dict)]
        return (
            {k: v for part in objects for k, v in part.items()} if objects else parts[0]
        )
    if "type" not in node and (branches := node.get("anyOf") or node.get("oneOf")):
        return instance(rng, root, rng.choice(branches), depth)
    if "const" in node or "enum" in node:
        return rng.choice(node.get("enum") or [node["const"]])
    if node.get("type") == "object":
        members = dict(node.get("properties", {}))
        if isinstance(node.get("additionalProperties"), dict):
            members |= dict.fromkeys(["a", "other"], node["additionalProperties"])
        return {
            name: instance(rng, root, child, depth + 1)
            for name, child in members.items()
            if name in node.get("required", ()) or rng.random() < 0.5
        }
    if node.get("type") == "array":
        slots = [*node.get("prefixItems", ()), *[node.get("items", {})] * 3]
        return [
            instance(rng, root, slot, depth + 1) for slot in slots[: rng.randint(0, 3)]
        ]
    pools = {"string": SCALARS[10:], "integer": SCALARS[3:9], "number": SCALARS[3:10]}
    return rng.choice(pools.get(str(node.get("type")), SCALARS))
