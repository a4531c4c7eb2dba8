"""usage: ip_xact.py COMPONENT.xml YOSYS.json

Checks a component's ports against the module as Yosys reads it, and prints its buses.
"""

import json
import sys
from pathlib import Path
from xml.etree import ElementTree

NAMESPACE = "http://www.spiritconsortium.org/XMLSchema/SPIRIT/1685-2009"
SPIRIT = {"": NAMESPACE}


def text(element: ElementTree.Element, path: str, default: str = "") -> str:
    return element.findtext(path, default, SPIRIT)


def main() -> None:
    path = Path(sys.argv[1])
    component = ElementTree.parse(path).getroot()
    modules = json.loads(Path(sys.argv[2]).read_text())["modules"]
    module = modules[text(component, "model/views/view/modelName")]

    ports = {
        text(port, "name"): (
            text(port, "wire/direction") + "put",
            int(text(port, "wire/vector/left", "0")) + 1,
        )
        for port in component.iterfind("model/ports/port", SPIRIT)
    }
    assert ports == {
        name: (port["direction"], len(port["bits"])) for name, port in module["ports"].items()
    }
    for file in component.iterfind("fileSets/fileSet/file", SPIRIT):
        assert (path.parent / text(file, "name")).is_file()

    for bus in component.iterfind("busInterfaces/busInterface", SPIRIT):
        maps = bus.findall("portMaps/portMap", SPIRIT)
        assert all(text(one, "physicalPort/name") in ports for one in maps)
        definition, role = bus[1].get(f"{{{NAMESPACE}}}name"), bus[3].tag.split("}")[1]
        print(text(bus, "name"), definition, role, len(maps))


if __name__ == "__main__":
    main()
