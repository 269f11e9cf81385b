//! `PemEncoded`, and its stand-in for a certificate of which only some parts were recovered.

use std::cell::Cell;
use std::rc::Rc;

use liveconf_template::types::{STRING, STRING_LIST};
use liveconf_template::{Context, List, Object, Result, Str, Struct, Type, Value, method};

use crate::functions::decode::{field, fields};
use crate::host::Host;

const NAME: &str = "dependency.PemEncoded";

static WHOLE: Type =
    Type::structure(NAME, &fields! { Cert: STRING, Key: STRING, CA: STRING, CAChain: STRING_LIST })
        .methods(&[
            method!("Data", |this: &Value| this.clone()),
            method!("Equals", equals),
            method!("CaChainContains", chain_contains),
        ]);

static PARTIAL: Type = Type::structure(NAME, &[]).marshal(whole).methods(&[
    method!("Cert", |run: &mut Context, this: &Partial| this.part(run, &this.parts.certificate)),
    method!("Key", |run: &mut Context, this: &Partial| this.part(run, &this.parts.key)),
    method!("CA", |run: &mut Context, this: &Partial| this.part(run, &this.parts.authority)),
    method!("CAChain", |run: &mut Context, this: &Partial| {
        this.part(run, &this.parts.chain).map(List::strings)
    }),
    method!("Data", |this: &Value| this.clone()),
    method!("Equals", equals),
    method!("CaChainContains", chain_contains),
]);

/// Each as PEM. `None` was not recovered.
#[derive(Default, PartialEq)]
pub struct Parts {
    pub certificate: Option<Str>,
    pub key: Option<Str>,
    pub authority: Option<Str>,
    pub chain: Option<Vec<Str>>,
}

struct Partial {
    parts: Rc<Parts>,
    lacked: Rc<Cell<bool>>,
}

/// `lacked` is set when a template looks at a part that is missing.
pub fn of(parts: Rc<Parts>, lacked: Rc<Cell<bool>>) -> Value {
    if parts.is_whole() { parts.to_struct() } else { Value::object(Partial { parts, lacked }) }
}

impl Parts {
    pub fn is_whole(&self) -> bool {
        self.certificate.is_some() && self.key.is_some() && self.chain.is_some()
    }

    pub fn to_struct(&self) -> Value {
        Struct::new(&WHOLE, self.values()).into()
    }

    fn values(&self) -> Vec<Value> {
        let texts = [&self.certificate, &self.key, &self.authority];
        let chain = List::strings(self.chain.clone().unwrap_or_default());
        let texts = texts.into_iter().map(|text| text.clone().unwrap_or_default().into());
        texts.chain([chain.into()]).collect()
    }
}

impl Partial {
    fn part<T: Clone + Default>(&self, run: &mut Context, part: &Option<T>) -> Result<T> {
        if part.is_none() {
            self.lacked.set(true);
            run.host::<Host>()?.run.incomplete = true;
        }
        Ok(part.clone().unwrap_or_default())
    }
}

impl Object for Partial {
    fn ty(&self) -> &'static Type {
        &PARTIAL
    }

    fn members(&self) -> Vec<Value> {
        self.lacked.set(true);
        self.parts.values()
    }
}

fn whole(value: &Value) -> Value {
    match value.as_object::<Partial>() {
        Some(partial) => Struct::new(&WHOLE, partial.members()).into(),
        None => value.clone(),
    }
}

fn equals(this: &Value, other: &Value) -> bool {
    let texts = |value| {
        let value = whole(value);
        let texts = ["Cert", "Key", "CA"].map(|name| field(&value, name).as_str().cloned());
        (texts, chain(&value))
    };
    texts(this) == texts(other)
}

fn chain_contains(this: &Value, authority: &Str) -> bool {
    chain(&whole(this)).contains(authority)
}

fn chain(whole: &Value) -> Vec<Str> {
    let Value::List(chain) = field(whole, "CAChain") else { return Vec::new() };
    chain.iter().filter_map(Value::as_str).cloned().collect()
}
