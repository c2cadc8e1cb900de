//! The numbers by which the kernel knows paths.

use std::collections::HashMap;

use rustix::{fs::Timespec, io::Errno};

use crate::{
    broker::files::{FileKind, FileResult, Stat, Whose},
    policy::GuestPath,
    tools::Charge,
};

pub(super) const ROOT: u64 = 1;
/// About what the host holds for one.
const BYTES_PER_NODE: u64 = 512;

pub(super) struct Nodes {
    by_number: HashMap<u64, Node>,
    memory: Charge,
    most_at_once: usize,
}

pub(super) struct Node {
    /// Each is a folder's number and a name there. It has none once it has been removed or replaced.
    places: Vec<(u64, Box<str>)>,
    children: HashMap<Box<str>, u64>,
    inode: u64,
    kind: FileKind,
    /// How often the kernel has been told of it and has not forgotten.
    mentions: u64,
    pub is_passage: bool,
    pub whose: Whose,
    pub handles: Vec<u64>,
    /// The size and the time that the kernel was last told.
    pub told: (u64, Timespec),
    /// What the kernel holds of its content may be old, whatever its time says.
    pub is_suspect: bool,
}

impl Node {
    fn new(stat: &Stat) -> Self {
        Self {
            places: Vec::new(),
            children: HashMap::new(),
            inode: stat.inode,
            kind: stat.kind,
            mentions: 0,
            is_passage: false,
            whose: Whose::Users,
            handles: Vec::new(),
            told: (stat.size, stat.modified),
            is_suspect: false,
        }
    }

    pub fn is_removed_folder(&self) -> bool {
        self.kind == FileKind::Folder && self.places.is_empty()
    }

    /// Whether this is still the file that has its name.
    pub fn is(&self, stat: &Stat) -> bool {
        self.kind == stat.kind && (self.inode == stat.inode || self.may_stand_in())
    }

    /// For a folder that the grant did not show.
    fn may_stand_in(&self) -> bool {
        self.kind == FileKind::Folder && (self.is_passage || self.whose == Whose::Fixed)
    }

    pub fn take_for(&mut self, stat: &Stat, whose: Whose) {
        (self.inode, self.whose, self.is_passage) = (stat.inode, whose, false);
    }
}

impl Nodes {
    pub fn new(memory: Charge) -> Self {
        Self { by_number: [(ROOT, Node::new(&Stat::of_folder("/")))].into(), memory, most_at_once: 1 }
    }

    pub fn get(&mut self, number: u64) -> FileResult<&mut Node> {
        Ok(self.by_number.get_mut(&number).ok_or(Errno::STALE)?)
    }

    pub fn stand_ins(&self) -> impl Iterator<Item = u64> {
        self.by_number.iter().filter(|(_, node)| node.may_stand_in()).map(|(number, _)| *number)
    }

    pub fn child(&self, folder: u64, name: &str) -> Option<u64> {
        self.by_number.get(&folder)?.children.get(name).copied()
    }

    pub fn path(&self, mut number: u64) -> FileResult<GuestPath> {
        let mut names = Vec::with_capacity(16);
        while number != ROOT {
            let (folder, name) = self.by_number.get(&number).and_then(|node| node.places.last()).ok_or(Errno::NOENT)?;
            // A rename from outside can leave a folder below itself.
            if names.len() == GuestPath::MAX_DEPTH {
                return Err(Errno::NAMETOOLONG.into());
            }
            names.push(&**name);
            number = *folder;
        }
        let mut text = String::with_capacity(256);
        text.extend(names.iter().rev().flat_map(|name| ["/", name]));
        Ok(GuestPath { text: if text.is_empty() { "/".into() } else { text }, must_be_folder: false })
    }

    /// The kernel is about to be told of it.
    ///
    /// A program sees the number as the inode's. Git compares its low half with the index, so that is the real one.
    pub fn mention(&mut self, folder: u64, name: &str, stat: &Stat, whose: Whose) -> FileResult<u64> {
        let known =
            self.child(folder, name).filter(|number| self.by_number.get(number).is_some_and(|node| node.is(stat)));
        let number = match known {
            Some(number) => number,
            None => {
                self.detach(folder, name);
                let number = self.number_for(stat, whose)?;
                self.attach(number, folder, name)?;
                number
            }
        };
        self.get(number)?.mentions += 1;
        Ok(number)
    }

    /// The names of a private file are one node. A granted file's may be under different rules, so each has its own.
    fn number_for(&mut self, stat: &Stat, whose: Whose) -> FileResult<u64> {
        let is_hard_link = whose == Whose::Private && stat.kind == FileKind::File && stat.links > 1;
        let is_other_name =
            |node: &Node| is_hard_link && node.whose == whose && node.is(stat) && !node.places.is_empty();
        let mut number = stat.inode;
        while number <= ROOT || self.by_number.get(&number).is_some_and(|node| !is_other_name(node)) {
            number = number.wrapping_add(1 << 32);
        }
        if self.by_number.len() == self.most_at_once {
            self.memory.grow(BYTES_PER_NODE)?;
            self.most_at_once += 1;
        }
        self.by_number.entry(number).or_insert_with(|| Node::new(stat));
        Ok(number)
    }

    pub fn forget(&mut self, number: u64, mentions: u64) {
        let Some(node) = self.by_number.get_mut(&number).filter(|_| number != ROOT) else { return };
        node.mentions = node.mentions.saturating_sub(mentions);
        if node.mentions > 0 {
            return;
        }
        let Some(node) = self.by_number.remove(&number) else { return };
        for (folder, name) in node.places {
            self.detach(folder, &name);
        }
        // Its number may come to stand for another folder.
        for child in node.children.values() {
            self.by_number.entry(*child).and_modify(|child| child.places.retain(|(folder, _)| *folder != number));
        }
    }

    fn attach(&mut self, number: u64, folder: u64, name: &str) -> FileResult<()> {
        self.get(folder)?.children.insert(name.into(), number);
        self.get(number)?.places.push((folder, name.into()));
        Ok(())
    }

    /// The name no longer leads to the node that had it, which is given.
    pub fn detach(&mut self, folder: u64, name: &str) -> Option<u64> {
        let number = self.by_number.get_mut(&folder)?.children.remove(name)?;
        self.by_number.get_mut(&number)?.places.retain(|place| (place.0, &*place.1) != (folder, name));
        Some(number)
    }

    pub fn rename(&mut self, from: (u64, &str), (folder, name): (u64, &str)) -> FileResult<()> {
        let moved = self.detach(from.0, from.1);
        self.detach(folder, name);
        moved.map_or(Ok(()), |number| self.attach(number, folder, name))
    }
}
