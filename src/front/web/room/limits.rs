//! Who a visitor is, and how much they and everybody together may ask for.

use std::collections::{HashMap, VecDeque};
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::str::FromStr;

use axum::http::{HeaderMap, StatusCode};

use crate::front::web::refusal::{Refusal, Served};

const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;

/// One address, or a range such as `10.0.0.0/8`.
#[derive(Debug, Clone, Copy)]
pub struct Network {
    address: IpAddr,
    prefix: u32,
}

impl Network {
    fn holds(&self, other: IpAddr) -> bool {
        let (difference, width) = match (self.address, other) {
            (IpAddr::V4(a), IpAddr::V4(b)) => (u128::from(a.to_bits() ^ b.to_bits()), 32),
            (IpAddr::V6(a), IpAddr::V6(b)) => (a.to_bits() ^ b.to_bits(), 128),
            _ => return false,
        };
        difference.checked_shr(width - self.prefix).unwrap_or(0) == 0
    }
}

impl FromStr for Network {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const WANTED: &str = "write an address or a range, such as 127.0.0.1 or 10.0.0.0/8";
        let (address, prefix) = text
            .split_once('/')
            .map_or((text, None), |(a, p)| (a, Some(p)));
        let address: IpAddr = address.parse().map_err(|_| WANTED)?;
        let width = if address.is_ipv4() { 32 } else { 128 };
        let prefix = prefix.map_or(Ok(width), str::parse).map_err(|_| WANTED)?;
        (prefix <= width)
            .then_some(Self { address, prefix })
            .ok_or(WANTED)
    }
}

/// The nearest address that is not one of our proxies. Anything further is the visitor's own word.
pub fn visitor(peer: IpAddr, headers: &HeaderMap, proxies: &[Network]) -> IpAddr {
    let lines = headers.get_all("x-forwarded-for").iter().rev();
    let mut hops = lines.flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b','));
    let mut visitor = peer.to_canonical();
    while proxies.iter().any(|proxy| proxy.holds(visitor)) {
        match hops.next().and_then(parse_hop) {
            Some(hop) => visitor = hop.to_canonical(),
            None => break,
        }
    }
    match visitor {
        // One household has a whole /64.
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

fn parse_hop(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    let with_port = || Some(hop.parse::<SocketAddr>().ok()?.ip());
    hop.parse().ok().or_else(with_port)
}

pub struct Quota {
    per_visitor_hour: usize,
    per_day: usize,
    /// Days since 1970 in UTC, and the requests admitted on that day.
    today: (i64, usize),
    /// When each was admitted in the last hour. The daily limit bounds its size.
    visits: HashMap<IpAddr, VecDeque<i64>>,
}

impl Quota {
    pub fn new(per_visitor_hour: usize, per_day: usize) -> Self {
        Self {
            per_visitor_hour,
            per_day,
            today: (0, 0),
            visits: HashMap::new(),
        }
    }

    /// Counts one request at `now`, in seconds since 1970. A refused one is not counted.
    pub fn admit(&mut self, visitor: IpAddr, now: i64) -> Served<()> {
        if self.today.0 != now / DAY {
            self.today = (now / DAY, 0);
        }
        if self.today.1 >= self.per_day {
            return Err(too_many(
                "the room has had all its visits for today",
                DAY - now % DAY,
            ));
        }
        self.visits.retain(|_, times| {
            times.retain(|time| now - time < HOUR);
            !times.is_empty()
        });
        let times = self.visits.entry(visitor).or_default();
        if times.len() >= self.per_visitor_hour {
            let wait = times.front().map_or(HOUR, |oldest| oldest + HOUR - now);
            return Err(too_many(
                "you have asked all that one visitor may in an hour",
                wait,
            ));
        }
        times.push_back(now);
        self.today.1 += 1;
        Ok(())
    }

    /// Takes back the request that was admitted at `then`.
    pub fn refund(&mut self, visitor: IpAddr, then: i64) {
        if let Some(times) = self.visits.get_mut(&visitor)
            && let Some(at) = times.iter().position(|&time| time == then)
        {
            times.remove(at);
            self.today.1 -= usize::from(self.today.0 == then / DAY);
        }
    }
}

fn too_many(message: &str, seconds: i64) -> Refusal {
    let minutes = usize::try_from((seconds + 59) / 60).unwrap_or_default();
    let wait = match minutes {
        0..=90 => crate::base::text::count(minutes, "minute"),
        _ => crate::base::text::count(minutes.div_ceil(60), "hour"),
    };
    let mut refusal = Refusal::new(StatusCode::TOO_MANY_REQUESTS, message).hint(format!(
        "come back in {wait}, or run 'git seance' on your own machine"
    ));
    refusal.retry_after = Some(seconds);
    refusal
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seen_as(peer: &str, forwarded: &[&str], proxies: &[&str]) -> String {
        let mut headers = HeaderMap::new();
        for line in forwarded {
            headers.append("x-forwarded-for", line.parse().unwrap());
        }
        let proxies: Vec<_> = proxies.iter().map(|text| text.parse().unwrap()).collect();
        visitor(peer.parse().unwrap(), &headers, &proxies).to_string()
    }

    #[test]
    fn a_forwarded_address_is_believed_only_from_a_configured_proxy() {
        let (visitor, claimed) = ("192.0.2.7", "198.51.100.1");
        assert_eq!(seen_as(visitor, &[claimed], &[]), visitor);
        assert_eq!(seen_as(visitor, &[claimed], &["10.0.0.0/8"]), visitor);
        assert_eq!(
            seen_as("::ffff:10.1.1.1", &[claimed, visitor], &["10.0.0.0/8"]),
            visitor
        );
        let chain = "198.51.100.1, 192.0.2.7:5000, 10.2.2.2";
        assert_eq!(seen_as("10.1.1.1", &[chain], &["10.0.0.0/8"]), visitor);
        assert_eq!(
            seen_as("10.1.1.1", &["198.51.100.1, junk"], &["10.1.1.1"]),
            "10.1.1.1"
        );
        assert_eq!(seen_as("2001:db8:0:1:a:b:c:d", &[], &[]), "2001:db8:0:1::");
        assert!("10.0.0.0/33".parse::<Network>().is_err());
    }

    #[test]
    fn a_visitor_waits_an_hour_and_everybody_waits_for_the_next_day() {
        let [a, b] = ["192.0.2.1", "192.0.2.2"].map(|text| text.parse().unwrap());
        let mut quota = Quota::new(2, 4);
        let mut wait = |who, now| quota.admit(who, now).err().and_then(|it| it.retry_after);
        assert_eq!(
            [wait(a, 0), wait(a, 10), wait(a, 20)],
            [None, None, Some(HOUR - 20)]
        );
        assert_eq!([wait(b, 30), wait(a, HOUR)], [None, None]);
        assert_eq!([wait(b, DAY - 5), wait(b, DAY)], [Some(5), None]);
    }
}
