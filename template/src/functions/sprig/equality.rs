//! Go's `reflect.DeepEqual`, and a set of values that goes by it.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use crate::{Context, Depth, Result, Value};

pub(super) fn deep_equal(left: &Value, right: &Value) -> Result<bool> {
    match (left, right) {
        (Value::Str(left), Value::Str(right)) => Ok(left == right),
        _ => Comparison::default().values(left, right, Depth::TOP),
    }
}

#[derive(Default)]
struct Comparison {
    /// Pairs of containers already met. Any difference ends the comparison, so meeting one again
    /// can add nothing: this is what lets maps that hold themselves be compared.
    met: HashSet<(usize, usize)>,
}

impl Comparison {
    fn values(&mut self, left: &Value, right: &Value, depth: Depth) -> Result<bool> {
        let addresses = (left.address(), right.address());
        // Among containers only nil has the address 0, and nil differs from empty.
        if left.ty() != right.ty() || (addresses.0 == 0) != (addresses.1 == 0) {
            return Ok(false);
        }
        if addresses.0 != 0 && (addresses.0 == addresses.1 || !self.met.insert(addresses)) {
            return Ok(true);
        }
        Ok(match (left, right) {
            (Value::Nil, _) => true,
            (Value::Bool(left), Value::Bool(right)) => left == right,
            (Value::Int(left, _), Value::Int(right, _)) => left == right,
            (Value::Uint(left, _), Value::Uint(right, _)) => left == right,
            (Value::Float(left), Value::Float(right)) => left == right,
            (Value::Complex(a, b), Value::Complex(c, d)) => (a, b) == (c, d),
            (Value::List(left), Value::List(right)) => {
                left.len() == right.len() && self.all(left.iter().zip(right.iter()), depth)?
            }
            (Value::Struct(left), Value::Struct(right)) => {
                self.all(left.values().iter().zip(right.values()), depth)?
            }
            (Value::Map(left), Value::Map(right)) if left.len() == right.len() => {
                let (left, right) = (left.entries(), right.entries());
                let entries = left.iter().zip(right.iter());
                self.all(
                    entries.flat_map(|(ours, theirs)| [(&ours.0, &theirs.0), (&ours.1, &theirs.1)]),
                    depth,
                )?
            }
            (Value::Object(left), _) => left.equals(right),
            _ => left.as_str().is_some_and(|left| Some(left) == right.as_str()),
        })
    }

    fn all<'v>(
        &mut self,
        pairs: impl Iterator<Item = (&'v Value, &'v Value)>,
        depth: Depth,
    ) -> Result<bool> {
        for (left, right) in pairs {
            if !self.values(left, right, depth.descend()?)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

#[derive(Default)]
pub(super) struct ValueSet<'v> {
    by_hash: HashMap<u64, SmallVec<[&'v Value; 1]>>,
}

impl<'v> ValueSet<'v> {
    /// Adds `value`, and says whether it is new.
    pub fn insert(&mut self, value: &'v Value, run: &mut Context) -> Result<bool> {
        const MEMBERS_HASHED: usize = 1024;
        let mut hasher = self.by_hash.hasher().build_hasher();
        hash(value, &mut hasher, &mut { MEMBERS_HASHED }, Depth::TOP);
        let alike = self.by_hash.entry(hasher.finish()).or_default();
        for other in alike.iter() {
            if deep_equal(value, other)? {
                return Ok(false);
            }
            run.spend(MEMBERS_HASHED as u64)?;
        }
        alike.push(value);
        Ok(true)
    }
}

/// Hashes as many members as `allowance` has left, so that it ends on any value.
fn hash(
    value: &Value,
    hasher: &mut impl Hasher,
    allowance: &mut usize,
    depth: Depth,
) -> Option<()> {
    *allowance = allowance.checked_sub(1)?;
    let member = |member: &Value| hash(member, hasher, allowance, depth.descend().ok()?);
    match value {
        Value::List(list) => list.iter().try_for_each(member)?,
        Value::Struct(record) => record.values().iter().try_for_each(member)?,
        Value::Map(map) => {
            let entries = map.entries();
            entries.iter().flat_map(|(key, value)| [key, value]).try_for_each(member)?;
        }
        Value::Bool(truth) => truth.hash(hasher),
        Value::Int(number, _) => number.hash(hasher),
        Value::Uint(number, _) => number.hash(hasher),
        // Adding zero makes -0 into 0, which it equals.
        Value::Float(number) | Value::Complex(number, _) => (number + 0.0).to_bits().hash(hasher),
        Value::Object(_) if let Some(write) = value.ty().stringer() => {
            let mut text = Vec::new();
            write(value, &mut text);
            text.hash(hasher);
        }
        _ => value.as_str().hash(hasher),
    }
    Some(())
}
