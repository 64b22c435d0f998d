"""Shows a `@settings_type` as the dataclass that it is."""

import griffe


class SettingsTypes(griffe.Extension):
    def on_class_instance(self, *, cls: griffe.Class, **kwargs: object) -> None:
        for decorator in cls.decorators:
            if str(decorator.value) == "settings_type":
                keywords = [griffe.ExprKeyword("kw_only", "True")]
                decorator.value = griffe.ExprCall(griffe.ExprName("dataclasses.dataclass"), keywords)
