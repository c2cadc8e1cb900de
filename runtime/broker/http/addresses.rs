use std::net::{IpAddr, Ipv4Addr};

/// Whether an address is on the public internet, and not this machine, its network or a cloud's own services.
pub(super) fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => !matches!(
            address.octets(),
            [0 | 10 | 127 | 224.., ..]
                | [100, 64..128, ..]
                | [168, 63, 129, 16]
                | [169, 254, ..]
                | [172, 16..32, ..]
                | [192, 0, 0, _]
                | [192, 168, ..]
                | [198, 18 | 19, ..]
        ),
        IpAddr::V6(address) => {
            let carried =
                |high: u16, low: u16| is_public(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)).into());
            match address.segments() {
                // NAT64 and 6to4 lead to the IPv4 address in them. Teredo hides it.
                [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => carried(high, low),
                [0x2001, 0, ..] => false,
                [first, ..] => (0x2000..0x4000).contains(&first),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_public_addresses_are_public() {
        let public = |address: &str| super::is_public(address.parse().unwrap());
        let inside = "0.0.0.0 10.1.2.3 127.0.0.2 100.64.0.1 169.254.1.1 172.16.0.1 172.31.9.9 192.168.0.1 198.18.0.1 224.0.0.1 \
                      255.255.255.255 :: ::1 ::ffff:10.0.0.1 ::10.0.0.1 fe80::1 fd00::1 ff02::1 64:ff9b::a00:1 2002:7f00:1:: 2001::1";
        inside.split_whitespace().for_each(|address| assert!(!public(address), "{address}"));
        let outside =
            "203.0.113.7 172.32.0.1 100.128.0.1 2001:db8::1 ::ffff:203.0.113.7 64:ff9b::cb00:7107 2002:cb00:7107::";
        outside.split_whitespace().for_each(|address| assert!(public(address), "{address}"));
    }
}
