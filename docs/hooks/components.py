"""A Griffe extension: `@component` makes a dataclass, so its fields are its signature."""

import griffe


class Components(griffe.Extension):
    def on_class_instance(self, *, cls, **_):
        if any(d.callable_path == "energy_repset.core.config.component" for d in cls.decorators):
            dataclass = griffe.ExprName("dataclasses.dataclass")
            cls.decorators.append(griffe.Decorator(dataclass, lineno=None, endlineno=None))
