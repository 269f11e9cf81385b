//! The store that a template may write to. It is empty at the start of each run.

use crate::{
    Context, Error, Functions, List, Map, Object, Result, Str, Type, Value, method, types,
};

pub(super) fn register(functions: &mut Functions) {
    functions.add("scratch", |context: &mut Context| context.local::<Handle>().0.clone());
}

static STORE: Type = Type::structure("template.Scratch", &[]).methods(&[
    method!("Key", |scratch: &Scratch, key: &Str| scratch.0.get(&key.into()).is_some()),
    method!("Get", |scratch: &Scratch, key: &Str| scratch.0.get(&key.into())),
    method!("Set", |scratch: &Scratch, key: &Str, value: &Value| set(&scratch.0, key, value)),
    method!("SetX", |scratch: &Scratch, key: &Str, value: &Value| set_new(&scratch.0, key, value)),
    method!("MapSet", |scratch: &Scratch, name: &Str, key: &Str, value: &Value| {
        set(&scratch.map(name)?, key, value)
    }),
    method!("MapSetX", |scratch: &Scratch, name: &Str, key: &Str, value: &Value| {
        set_new(&scratch.map(name)?, key, value)
    }),
    method!("MapValues", Scratch::map_values),
]);
static POINTER: Type = Type::pointer("*template.Scratch", &STORE);

/// The run's one store.
struct Handle(Value);

impl Default for Handle {
    fn default() -> Self {
        Self(Value::object(Scratch(Map::new(&types::DICT))))
    }
}

struct Scratch(Map);

impl Object for Scratch {
    fn ty(&self) -> &'static Type {
        &POINTER
    }

    fn members(&self) -> Vec<Value> {
        vec![self.0.clone().into()]
    }
}

impl Scratch {
    /// The map under `name`, which is made if nothing is there.
    fn map(&self, name: &Str) -> Result<Map> {
        match self.0.get(&name.into()) {
            Some(Value::Map(map)) if *map.ty() == types::DICT => Ok(map),
            Some(_) => Err(Error::new("the key holds something other than a map").quoting(name)),
            None => {
                let map = Map::new(&types::DICT);
                set(&self.0, name, &map.clone().into()).map(|_| map)
            }
        }
    }

    fn map_values(&self, name: &Str) -> Value {
        match self.0.get(&name.into()) {
            Some(Value::Map(map)) if *map.ty() == types::DICT => {
                map.entries().iter().map(|(_, value)| value.clone()).collect::<Vec<_>>().into()
            }
            _ => List::nil(&types::ANY_LIST).into(),
        }
    }
}

/// Returns the empty string, so that the action prints nothing.
#[inline]
fn set(map: &Map, key: &Str, value: &Value) -> Result<Str> {
    map.insert(key, value).map(|()| Str::EMPTY)
}

fn set_new(map: &Map, key: &Str, value: &Value) -> Result<Str> {
    if map.get(&key.into()).is_some() { Ok(Str::EMPTY) } else { set(map, key, value) }
}
