"""Small SVG drawings. Their text is escaped, so it never becomes markup."""

from xml.etree import ElementTree


class Drawing:
    def __init__(self, width: float, height: float) -> None:
        size = {"width": f"{width:g}", "height": f"{height:g}", "viewBox": f"0 0 {width:g} {height:g}"}
        font = {"font-family": "sans-serif", "font-size": "12"}
        self._root = ElementTree.Element("svg", {"xmlns": "http://www.w3.org/2000/svg"} | size | font)
        self.add("rect", width=width, height=height, fill="white")

    def add(self, tag: str, text: str | None = None, **attributes: float | str) -> None:
        """An underscore in an attribute's name stands for a hyphen."""
        spelled = {key.replace("_", "-"): f"{v:g}" if isinstance(v, float) else str(v) for key, v in attributes.items()}
        ElementTree.SubElement(self._root, tag, spelled).text = text

    def __bytes__(self) -> bytes:
        return ElementTree.tostring(self._root, "utf-8")
