//! YAML from strangers. The parser bounds neither what aliases expand to nor its own time on deep nesting.

use std::{cell::Cell, fmt};

use serde::de::{
    self, DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor,
};

use crate::{Cause, Error, Result, base::text};

/// The scanner takes time in the square of the number of open brackets.
const MAX_BRACKETS: usize = 4000;

/// Read a configuration file of at most `limit` bytes, aliases expanded. An empty file is the default value.
pub(crate) fn read<T: DeserializeOwned + Default>(bytes: &[u8], limit: usize) -> Result<T> {
    let text = text::decode(bytes)?;
    check_size(&text, limit)?;
    serde_yaml::from_str::<Option<T>>(&text).map(Option::unwrap_or_default).map_err(|error| explained(&text, &error))
}

fn explained(text: &str, error: &serde_yaml::Error) -> Error {
    let number = error.location().map_or(1, |at| at.line().max(1));
    let (line, message) = (text.lines().nth(number - 1).unwrap_or(""), error.to_string());
    // The parser leaves the place out at the very start, and names Rust's types.
    let message = if message.contains(" at line ") { message } else { format!("{message} at line {number}") };
    let message =
        match message.split_once("expected struct ").and_then(|(start, rest)| Some((start, rest.split_once(' ')?.1))) {
            Some((start, rest)) => format!("{start}expected `key: value` lines {rest}"),
            None => message.replace("expected u64", "expected a whole number"),
        };
    let error = Error::invalid(Cause::Yaml, message);
    match line.trim_start_matches(' ') {
        tabbed if tabbed.starts_with('\t') => error.hint("indent with spaces: YAML allows no tabs there"),
        fence if fence.starts_with("```") => error.hint("delete the ``` lines around it"),
        pasted if pasted.contains('\u{a0}') => error.hint("the line has a no-break space; type a plain one"),
        starred if starred.contains(" *") || starred.contains("[*") => {
            error.hint("put a value that starts with `*` in quotes")
        }
        _ => error,
    }
}

/// Whether some `&name` has its `*name`. Prose has each sign, and hardly ever both before one word.
fn may_have_aliases(text: &str) -> bool {
    let named = |sign| {
        text.split(sign)
            .skip(1)
            .filter_map(|rest: &str| rest.split(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c)).next())
    };
    let anchors: std::collections::HashSet<_> = named('&').filter(|name| !name.is_empty()).collect();
    !anchors.is_empty() && named('*').any(|name| anchors.contains(name))
}

/// Refuse text that is, or that expands to, more than `limit` bytes.
pub(crate) fn check_size(text: &str, limit: usize) -> Result<()> {
    let room = Cell::new(limit.checked_sub(text.len()).map(|_| limit));
    let brackets = memchr::memchr2_iter(b'[', b'{', text.as_bytes()).count();
    if brackets > MAX_BRACKETS.max(limit / 256) {
        return Err(Error::limit(Cause::TooLarge, format!("{brackets} brackets are more than the limit"))
            .hint("write long lists one item to a line"));
    }
    // Measuring stops at an error. Another reading could get past it, and expand what has not been measured.
    let measured = if room.get().is_some() && may_have_aliases(text) {
        Loose(&room).deserialize(serde_yaml::Deserializer::from_str(text)).map(drop)
    } else {
        Ok(())
    };
    match room.get() {
        Some(_) => measured.map_err(|error| explained(text, &error)),
        None => Err(Error::limit(Cause::TooLarge, format!("over the limit of {} KiB, aliases expanded", limit / 1024))
            .hint("move long text to a file of its own")),
    }
}

/// Any YAML value, read without opinions: tags are dropped, scalars are text, and keys may repeat.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Node {
    Null,
    Text(String),
    /// A number or a boolean.
    Other(String),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

impl Node {
    pub fn scalar(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Other(text) => Some(text),
            _ => None,
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        let Self::Map(entries) = self else { return None };
        entries.iter().find(|(name, _)| name.scalar() == Some(key)).map(|(_, value)| value)
    }
}

impl<'de> de::Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Loose(&Cell::new(Some(usize::MAX))).deserialize(deserializer)
    }
}

/// Builds a [`Node`] while there is room left for it.
#[derive(Clone, Copy)]
struct Loose<'a>(&'a Cell<Option<usize>>);

impl Loose<'_> {
    fn spend<E: de::Error>(self, bytes: usize, node: impl FnOnce() -> Node) -> Result<Node, E> {
        self.0.set(self.0.get().and_then(|room| room.checked_sub(bytes + 1)));
        self.0.get().map(|_| node()).ok_or_else(|| E::custom("too large"))
    }
}

impl<'de> DeserializeSeed<'de> for Loose<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($visit:ident: $type:ty),*) => {$(
        fn $visit<E: de::Error>(self, value: $type) -> Result<Node, E> {
            self.spend(1, || Node::Other(value.to_string()))
        }
    )*};
}

impl<'de> Visitor<'de> for Loose<'_> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128, visit_f64: f64);

    fn visit_unit<E: de::Error>(self) -> Result<Node, E> {
        self.spend(0, || Node::Null)
    }

    fn visit_none<E: de::Error>(self) -> Result<Node, E> {
        self.visit_unit()
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Node, E> {
        self.spend(text.len(), || Node::Text(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        let items = std::iter::from_fn(|| access.next_element_seed(self).transpose()).collect::<Result<_, _>>()?;
        self.spend(0, || Node::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        let entries =
            std::iter::from_fn(|| access.next_entry_seed(self, self).transpose()).collect::<Result<_, _>>()?;
        self.spend(0, || Node::Map(entries))
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<Node, A::Error> {
        access.variant_seed(self)?.1.newtype_variant_seed(self)
    }
}

/// A map in the order written. A repeated key is an error: a reviewer and the host could read different values.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Pairs<K, V>(pub Vec<(K, V)>);

impl<K, V> Default for Pairs<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, K: de::Deserialize<'de> + fmt::Display, V: de::Deserialize<'de>> de::Deserialize<'de> for Pairs<K, V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de, K: de::Deserialize<'de> + fmt::Display, V: de::Deserialize<'de>> Visitor<'de> for Pairs<K, V> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map of `name: value`")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut access: A) -> Result<Self, A::Error> {
        let mut seen = std::collections::HashSet::new();
        while let Some((key, value)) = access.next_entry::<K, V>()? {
            if !seen.insert(key.to_string()) {
                return Err(de::Error::custom(format!("`{key}` is given twice")));
            }
            self.0.push((key, value));
        }
        Ok(self)
    }
}

impl<K: serde::Serialize, V: serde::Serialize> serde::Serialize for Pairs<K, V> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

/// As [`present`], for a folder to narrow to. An empty path would stand for the folder that it starts at.
pub(crate) fn folder<'de, D: Deserializer<'de>>(from: D) -> Result<Option<std::path::PathBuf>, D::Error> {
    let path = present::<_, String>(from)?.filter(|path| !["", "~", "null"].contains(&path.trim()));
    path.map(|path| Some(path.into())).ok_or_else(|| de::Error::custom("`within` names no folder"))
}

/// For `deserialize_with`: a key with nothing after it is an empty value, not a missing key.
pub(crate) fn present<'de, D: Deserializer<'de>, T: de::Deserialize<'de>>(from: D) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}
