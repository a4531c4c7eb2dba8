//! Indented XML, in which every element is of IP-XACT's namespace.

use std::fmt::Display;

use itertools::Itertools;

/// The lines of some elements. Their text is names and numbers, which need no escapes.
pub type Xml = Vec<String>;

/// `tag` may be followed by attributes.
pub fn element(tag: &str, children: impl IntoIterator<Item = Xml>) -> Xml {
    let lines = children.into_iter().flatten().map(|line| format!("  {line}")).collect_vec();
    if lines.is_empty() {
        return vec![format!("<spirit:{tag}/>")];
    }
    [vec![format!("<spirit:{tag}>")], lines, vec![format!("</spirit:{}>", name(tag))]].concat()
}

/// An element that the schema allows only if it has children.
pub fn unless_empty(tag: &str, children: impl IntoIterator<Item = Xml>) -> Xml {
    Some(element(tag, children)).filter(|lines| lines.len() > 1).unwrap_or_default()
}

pub fn leaf(tag: &str, text: impl Display) -> Xml {
    vec![format!("<spirit:{tag}>{text}</spirit:{}>", name(tag))]
}

/// An element whose first child is its name.
pub fn named(tag: &str, name: impl Display, children: impl IntoIterator<Item = Xml>) -> Xml {
    element(tag, [leaf("name", name)].into_iter().chain(children))
}

fn name(tag: &str) -> &str {
    tag.split_once(' ').map_or(tag, |(name, _)| name)
}
