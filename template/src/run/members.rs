//! Evaluates `.Name`: a method, a struct's field or a map's key, in that order.

use super::Context;
use crate::syntax::tree::{Chain, Meaning, Member};
use crate::{Error, Kind, Map, MissingKey, Result, Type, Value, types};

impl Member {
    fn name(&self) -> &str {
        self.key.as_str().and_then(|name| str::from_utf8(name).ok()).unwrap_or_default()
    }

    /// The field, if `receiver` has the type that this was last found to be a field of.
    #[inline]
    fn known_field<'v>(&self, receiver: &'v Value) -> Option<&'v Value> {
        match (receiver, self.seen.get()) {
            (Value::Struct(record), Some((ty, Meaning::Field(index)))) if ty == record.ty() => {
                record.field(index)
            }
            _ => None,
        }
    }

    #[inline]
    fn meaning(&self, ty: &'static Type) -> Result<Meaning> {
        match self.seen.get() {
            Some((seen, meaning)) if seen == ty => Ok(meaning),
            _ => self.look_up(ty).inspect(|&meaning| self.seen.set(Some((ty, meaning)))),
        }
    }

    #[cold]
    fn look_up(&self, ty: &'static Type) -> Result<Meaning> {
        let name = self.name();
        if let Some(method) = ty.all_methods().find(|method| method.name == name) {
            return Ok(Meaning::Method(method));
        }
        if let Some(index) = ty.fields().iter().position(|field| field.name == name) {
            return Ok(Meaning::Field(index));
        }
        if matches!(ty.kind(), Kind::Map(key, _) if key.accepts(&types::STRING)) {
            return Ok(Meaning::Key);
        }
        let fields = ty.fields().iter().map(|field| field.name);
        let known = fields.chain(ty.all_methods().map(|method| method.name));
        Err(Error::new(format!("type {} has no field or method {name}", ty.name()))
            .suggesting(name, known))
    }

    #[cold]
    fn of_nil(&self, ty: &Type) -> Error {
        Error::new(format!("cannot read .{} of a nil {}", self.name(), ty.name()))
    }

    #[cold]
    fn not_a_method(&self) -> Error {
        Error::new(format!(".{} is given arguments, but is not a method", self.name()))
    }

    /// Keys are data, so one that is nearly right is named only in the detail.
    #[cold]
    fn missing_from(&self, map: &Map) -> Error {
        let error = Error::new(format!("the map has no entry for key {:?}", self.name()));
        let entries = map.entries();
        let keys = entries.iter().filter_map(|(key, _)| str::from_utf8(key.as_str()?).ok());
        match crate::error::nearest(self.name(), keys) {
            Some(key) => error.with_detail(format_args!("did you mean {key}?")),
            None => error,
        }
    }
}

/// What one member of a receiver comes to, short of calling it.
enum Found {
    Value(Value),
    /// Go's invalid value, all of whose members are absent too.
    Absent,
    Method(&'static crate::call::Method, Value),
}

impl Chain {
    /// The value, if it is a key that is there, in a map reached through known fields.
    #[inline]
    pub(super) fn known_entry(&self, dot: &Value, variables: &[Value]) -> Option<Value> {
        let (last, path) = self.members.split_last()?;
        match (self.peek_through(path, dot, variables)?, last.seen.get()?) {
            (Value::Map(map), (ty, Meaning::Key)) if ty == map.ty() => map.get(&last.key),
            _ => None,
        }
    }

    /// The value at the end of `path`, if all of it is known fields.
    #[inline(never)]
    pub(super) fn peek_through<'v>(
        &'v self,
        path: &[Member],
        dot: &'v Value,
        variables: &'v [Value],
    ) -> Option<&'v Value> {
        let receiver =
            self.receiver.peek_leaf(dot, variables).filter(|_| self.operands.len() == 0)?;
        path.iter().try_fold(receiver, |receiver, member| member.known_field(receiver))
    }
}

impl Context<'_> {
    #[inline(never)]
    pub(super) fn chain(&mut self, chain: &Chain, dot: &Value) -> Result<Value> {
        if let Some(entry) = chain.known_entry(dot, self.variables()) {
            return Ok(entry);
        }
        match (&chain.members[..], &chain.operands.piped) {
            ([only], None) if matches!(only.seen.get(), Some((_, Meaning::Method(_)))) => {
                let receiver = self.evaluate(&chain.receiver, dot)?;
                match only.seen.get() {
                    Some((ty, Meaning::Method(method)))
                        if ty == receiver.ty() && !receiver.is_nil_pointer() =>
                    {
                        self.call_method(
                            method,
                            receiver,
                            (&chain.operands.written, None),
                            chain,
                            dot,
                            only.at,
                        )
                    }
                    _ => self.walk(chain, Some(receiver), None, dot),
                }
            }
            _ => {
                let piped = self.piped(&chain.operands, dot)?;
                let is_leaf = chain.receiver.peek_leaf(dot, self.variables()).is_some();
                let held = if is_leaf { None } else { Some(self.evaluate(&chain.receiver, dot)?) };
                self.walk(chain, held, piped, dot)
            }
        }
    }

    /// Looks up each member in turn, starting from `held`, or else from a receiver that is a leaf.
    #[inline(never)]
    fn walk(
        &mut self,
        chain: &Chain,
        mut held: Option<Value>,
        mut piped: Option<Value>,
        dot: &Value,
    ) -> Result<Value> {
        for (index, member) in chain.members.iter().enumerate() {
            let is_last = index + 1 == chain.members.len();
            let receiver =
                held.as_ref().or_else(|| chain.receiver.peek_leaf(dot, self.variables()));
            let may_be_absent = index == 0 && !chain.receiver_is_item;
            let has_operands = is_last && chain.operands.len() > 0;
            let found =
                self.find(member, receiver.unwrap_or(&Value::Nil), may_be_absent, has_operands);
            held = Some(match found.map_err(|error| self.place(error, member.at))? {
                Found::Value(value) => value,
                Found::Absent => return Ok(Value::Nil),
                Found::Method(method, receiver) => {
                    let rest = if is_last {
                        (&chain.operands.written[..], piped.take())
                    } else {
                        (&[][..], None)
                    };
                    self.call_method(method, receiver, rest, chain, dot, member.at)?
                }
            });
        }
        Ok(held.unwrap_or_default())
    }

    #[inline]
    fn find(
        &self,
        member: &Member,
        receiver: &Value,
        may_be_absent: bool,
        has_operands: bool,
    ) -> Result<Found> {
        let missing_key = self.template.missing_key;
        if receiver.is_nil() {
            let is_allowed = may_be_absent && missing_key != MissingKey::Error;
            return if is_allowed { Ok(Found::Absent) } else { Err(member.of_nil(&types::ANY)) };
        }
        match (member.meaning(receiver.ty())?, receiver) {
            _ if receiver.is_nil_pointer() => Err(member.of_nil(receiver.ty())),
            (Meaning::Method(method), _) => Ok(Found::Method(method, receiver.clone())),
            _ if has_operands => Err(member.not_a_method()),
            (Meaning::Key, Value::Map(map)) => match (map.get(&member.key), missing_key) {
                (Some(value), _) => Ok(Found::Value(value)),
                (None, MissingKey::Zero) => Ok(Found::Value(map.ty().element().zero())),
                (None, MissingKey::Invalid) => Ok(Found::Absent),
                (None, MissingKey::Error) => Err(member.missing_from(map)),
            },
            _ => Ok(member.known_field(receiver).cloned().map_or(Found::Absent, Found::Value)),
        }
    }
}
