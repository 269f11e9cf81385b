//! What loops printed in the last run. When one of a hundred lists has changed, only the loop over
//! that one runs again.

use std::mem;

use foldhash::HashMap;

use super::Context;
use crate::syntax::tree::Loop;
use crate::{Kind, List, Result, Type, Value};

/// Shorter loops are quicker to run than to look up.
const LEAST_ITEMS: usize = 4;

/// By the addresses of the loop and of its list. What a run does not use again is dropped.
#[derive(Default)]
pub(crate) struct LoopMemory {
    earlier: HashMap<(usize, usize), Printed>,
    current: HashMap<(usize, usize), Printed>,
}

struct Printed {
    /// Keeps its address from passing to another list.
    _list: List,
    inputs: Vec<Value>,
    output: Box<[u8]>,
    steps: u64,
}

impl LoopMemory {
    pub fn end_run(&mut self) {
        self.earlier.clear();
        mem::swap(&mut self.earlier, &mut self.current);
    }
}

impl Context<'_> {
    /// Has `turns` run the loop, unless its output is known. Says whether there was an item.
    pub(super) fn remembering(
        &mut self,
        range: &Loop,
        list: &List,
        turns: impl FnOnce(&mut Self) -> Result<bool>,
    ) -> Result<bool> {
        let (Some(memory), Some(slots)) = (&self.template.loop_memory, &range.inputs) else {
            return turns(self);
        };
        // A loop within one that is remembered is remembered with it.
        if self.is_remembering || list.len() < LEAST_ITEMS || !list.ty().element().is_pointer() {
            return turns(self);
        }
        let key = (std::ptr::from_ref(range).addr(), list.address());
        let inputs: Vec<_> =
            slots.iter().map(|slot| self.slots[self.frame + slot].clone()).collect();
        let known = {
            let memory = &mut *memory.borrow_mut();
            memory.earlier.remove(&key).or_else(|| memory.current.remove(&key))
        };
        let printed = match known.filter(|it| it.inputs.iter().zip(&inputs).all(is_same)) {
            Some(printed) => {
                self.out.extend_from_slice(&printed.output);
                let fits = self.spend(printed.steps).and(self.limits().check_bytes(self.out.len()));
                fits.map_err(|error| self.place(error, range.over.at))?;
                printed
            }
            None if is_fixed(list.ty()) && inputs.iter().all(is_comparable) => {
                let (start, steps_before) = (self.out.len(), self.steps_left);
                self.is_remembering = true;
                let outcome = turns(self);
                self.is_remembering = false;
                outcome?;
                let (output, steps) = (self.out[start..].into(), steps_before - self.steps_left);
                Printed { _list: list.clone(), inputs, output, steps }
            }
            None => return turns(self),
        };
        memory.borrow_mut().current.insert(key, printed);
        Ok(true)
    }
}

/// Whether templates cannot change a value of this type. They change only maps of anything.
fn is_fixed(ty: &Type) -> bool {
    fn within(ty: &Type, levels: u32) -> bool {
        let Some(levels) = levels.checked_sub(1) else { return false };
        match ty.kind() {
            Kind::Any | Kind::Chan => false,
            Kind::List(inner) | Kind::Map(_, inner) | Kind::Pointer(inner) => within(inner, levels),
            Kind::Struct(fields) => fields.iter().all(|field| within(field.ty, levels)),
            _ => true,
        }
    }
    within(ty, 12)
}

fn is_comparable(input: &Value) -> bool {
    match input {
        Value::List(_) | Value::Struct(_) => is_fixed(input.ty()),
        _ => is_same((input, input)),
    }
}

fn is_same((old, new): (&Value, &Value)) -> bool {
    old.ty() == new.ty()
        && match (old, new) {
            (Value::Nil, Value::Nil) => true,
            (Value::Bool(old), Value::Bool(new)) => old == new,
            (Value::Float(old), Value::Float(new)) => old.to_bits() == new.to_bits(),
            (Value::Int(..) | Value::Uint(..), _) => old.as_integer() == new.as_integer(),
            (Value::Str(old), Value::Str(new)) => old == new,
            (Value::List(_) | Value::Struct(_), _) => old.address() == new.address(),
            _ => false,
        }
}
