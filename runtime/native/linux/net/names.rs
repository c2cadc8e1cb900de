//! The cell's name server. A name that is granted, or may be asked for, gets an address that stands for it, and no question leaves the host.

use std::{
    collections::HashMap,
    net::{IpAddr, Ipv4Addr},
};

use parking_lot::Mutex;

use crate::{
    Call,
    policy::{Act, Refusal},
    terms::{Endpoint, Target},
};

/// The start of a block that is set aside for tests of networks.
const FIRST_STAND_IN: Ipv4Addr = Ipv4Addr::new(198, 18, 0, 1);
const MAX_NAMES: usize = 10_000;

const HEADER_BYTES: usize = 12;
const TYPE_A: u16 = 1;
const TYPE_AAAA: u16 = 28;
const NO_ERROR: u8 = 0;
const NO_SUCH_NAME: u8 = 3;
const REFUSED: u8 = 5;

#[derive(Default)]
pub(super) struct Names(Mutex<Table>);

#[derive(Default)]
struct Table {
    in_order: Vec<String>,
    places: HashMap<String, usize>,
}

impl Names {
    /// What a program meant by an address that it connected to.
    pub fn meant_by(&self, address: IpAddr) -> Target {
        let IpAddr::V4(v4) = address else { return Target::Address(address) };
        let place = v4.to_bits().wrapping_sub(FIRST_STAND_IN.to_bits()) as usize;
        self.0.lock().in_order.get(place).map_or(Target::Address(address), |name| Target::Name(name.clone()))
    }

    /// None for what is no question.
    pub fn answer(&self, call: &Call, message: &[u8]) -> Option<Vec<u8>> {
        let (name, kind, end) = question(message)?;
        let (code, address) = match self.look_up(call, &name, kind) {
            Ok(address) => (NO_ERROR, address.filter(|_| kind == TYPE_A)),
            Err(code) => (code, None),
        };
        // A response, with recursion available: one question, and one answer or none.
        let header = [0x81, 0x80 | code, 0, 1, 0, address.is_some().into(), 0, 0, 0, 0];
        let mut answer = [&message[..2], &header, &message[HEADER_BYTES..end]].concat();
        if let Some(address) = address {
            // The question's name, type A, class IN, an hour, four bytes.
            answer.extend([0xc0, HEADER_BYTES as u8, 0, 1, 0, 1, 0, 0, 0x0e, 0x10, 0, 4]);
            answer.extend(address.octets());
        }
        Some(answer)
    }

    fn look_up(&self, call: &Call, name: &str, kind: u16) -> Result<Option<Ipv4Addr>, u8> {
        let host = Target::named(name).filter(|_| !name.ends_with(".arpa")).ok_or(NO_SUCH_NAME)?;
        if !call.may_come_to_reach(|granted| granted.names(&host)) {
            let endpoint = Endpoint { tls: true, host, port: 443 };
            if kind != TYPE_AAAA
                && let Err(refusal) = call.grant().check_host(&endpoint)
            {
                call.refuse(refusal, Act::new("reach", &endpoint.to_string()));
            }
            return Err(NO_SUCH_NAME);
        }
        if ![TYPE_A, TYPE_AAAA].contains(&kind) {
            call.refuse(
                Refusal::never("a cell has no name lookup, but for making requests"),
                Act::new("look up", name),
            );
            return Err(REFUSED);
        }
        let mut table = self.0.lock();
        if !table.places.contains_key(name) && table.in_order.len() < MAX_NAMES {
            let place = table.in_order.len();
            table.places.insert(name.into(), place);
            table.in_order.push(name.into());
        }
        let place = *table.places.get(name).ok_or(REFUSED)?;
        Ok(Some(Ipv4Addr::from_bits(FIRST_STAND_IN.to_bits() + place as u32)))
    }
}

/// The name in lower case, the type that is asked for, and where the question ends.
fn question(message: &[u8]) -> Option<(String, u16, usize)> {
    let (mut labels, mut at) = (Vec::new(), HEADER_BYTES);
    while let length @ 1.. = usize::from(*message.get(at)?) {
        labels.push(std::str::from_utf8(message.get(at + 1..at + 1 + length)?).ok()?);
        at += 1 + length;
    }
    let [high, low, _, _] = *message.get(at + 1..)?.first_chunk()?;
    Some((labels.join(".").to_ascii_lowercase(), u16::from_be_bytes([high, low]), at + 5))
}
