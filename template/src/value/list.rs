//! Slices and structs: fixed sequences of values, shared by their clones.

use std::ops::Deref;
use std::rc::Rc;

use super::deferred::Deferred;
use super::{Str, Type, Value, heap, types};
use crate::Result;

/// Shared values.
#[derive(Clone)]
struct Items(Held);

/// Nil is `Later(None)`, since a third variant would not fit in a [`Value`].
#[derive(Clone)]
enum Held {
    Ready(Rc<[Value]>),
    Later(Option<Rc<Deferred>>),
}

impl Items {
    const NIL: Self = Self(Held::Later(None));

    fn new(values: Vec<Value>) -> Self {
        heap::claim(heap::size_of_container::<Value>(values.len()));
        Self(Held::Ready(values.into()))
    }

    #[inline]
    fn values(&self) -> &[Value] {
        match &self.0 {
            Held::Ready(values) => values,
            Held::Later(deferred) => deferred.as_deref().map_or(&[], Deferred::values),
        }
    }

    #[inline]
    fn is_nil(&self) -> bool {
        matches!(&self.0, Held::Later(None))
    }

    fn address(&self) -> usize {
        match &self.0 {
            Held::Ready(values) => Rc::as_ptr(values).addr(),
            Held::Later(deferred) => deferred.as_ref().map_or(0, |it| Rc::as_ptr(it).addr()),
        }
    }

    #[inline(never)]
    fn free(&mut self) {
        heap::release(heap::size_of_container::<Value>(self.values().len()));
        heap::drop_nested(|| self.0 = Held::Later(None));
    }
}

impl Drop for Items {
    #[inline]
    fn drop(&mut self) {
        if matches!(&self.0, Held::Ready(values) if Rc::strong_count(values) == 1) {
            self.free();
        }
    }
}

/// A Go slice. It dereferences to its items.
#[derive(Clone)]
pub struct List {
    ty: &'static Type,
    items: Items,
}

impl List {
    /// A list of the slice type `ty`, which its `items` must suit.
    pub fn new(ty: &'static Type, items: Vec<Value>) -> Self {
        Self { ty, items: Items::new(items) }
    }

    /// A list whose items `make` gives when they are first looked at, for large data that few
    /// templates read. If it fails, so does the run that looked.
    pub fn deferred(ty: &'static Type, make: impl Fn() -> Result<Self> + 'static) -> Self {
        Self { ty, items: Items(Held::Later(Some(Rc::new(Deferred::new(make))))) }
    }

    /// A `[]string`.
    pub fn strings(items: impl IntoIterator<Item = impl Into<Str>>) -> Self {
        let items = items.into_iter().map(|item| Value::Str(item.into()));
        Self::new(&types::STRING_LIST, items.collect())
    }

    /// The nil slice, which is empty, but `null` in JSON.
    pub fn nil(ty: &'static Type) -> Self {
        Self { ty, items: Items::NIL }
    }

    /// The slice type.
    #[inline]
    pub fn ty(&self) -> &'static Type {
        self.ty
    }

    /// The bytes of a `[]uint8`.
    pub(crate) fn bytes(&self) -> Option<Vec<u8>> {
        let byte = |item: &Value| if let Value::Uint(byte, _) = item { *byte as u8 } else { 0 };
        (*self.ty.element() == types::UINT8).then(|| self.iter().map(byte).collect())
    }

    /// Whether it is the nil slice.
    pub fn is_nil(&self) -> bool {
        self.items.is_nil()
    }

    /// What `%p` prints; 0 for nil.
    pub fn address(&self) -> usize {
        self.items.address()
    }
}

impl Deref for List {
    type Target = [Value];

    #[inline]
    fn deref(&self) -> &[Value] {
        self.items.values()
    }
}

/// A Go struct, or a pointer to one.
#[derive(Clone)]
pub struct Struct {
    ty: &'static Type,
    values: Items,
}

impl Struct {
    /// A value of the struct or pointer type `ty`.
    ///
    /// # Panics
    /// Unless there is one value for each field of the type.
    pub fn new(ty: &'static Type, values: Vec<Value>) -> Self {
        assert_eq!(values.len(), ty.fields().len(), "the fields of {ty:?}");
        Self { ty, values: Items::new(values) }
    }

    /// As [`new`](Self::new), with a value that only methods reach, as Go's unexported fields are.
    /// It must not hold a map, since cycles through it are not looked for.
    pub fn with_hidden(ty: &'static Type, mut values: Vec<Value>, hidden: Value) -> Self {
        assert_eq!(values.len(), ty.fields().len(), "the fields of {ty:?}");
        values.push(hidden);
        Self { ty, values: Items::new(values) }
    }

    /// The nil pointer of type `ty`, which may also be that of a host object.
    pub fn nil(ty: &'static Type) -> Self {
        Self { ty, values: Items::NIL }
    }

    /// The struct or pointer type.
    #[inline]
    pub fn ty(&self) -> &'static Type {
        self.ty
    }

    /// Whether it is a nil pointer.
    #[inline]
    pub fn is_nil(&self) -> bool {
        self.values.is_nil()
    }

    /// The values of the type's fields, in order; none for a nil pointer.
    #[inline]
    pub fn values(&self) -> &[Value] {
        let all = self.values.values();
        all.get(..self.ty.fields().len()).unwrap_or(all)
    }

    /// The value of the type's field at `index`.
    #[inline]
    pub(crate) fn field(&self, index: usize) -> Option<&Value> {
        self.values.values().get(index)
    }

    /// What was given to [`with_hidden`](Self::with_hidden).
    pub fn hidden(&self) -> Option<&Value> {
        self.values.values().get(self.ty.fields().len())
    }

    /// The value of the field `name`.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.values().get(self.ty.fields().iter().position(|field| field.name == name)?)
    }

    /// What `%p` prints; 0 for nil.
    pub fn address(&self) -> usize {
        self.values.address()
    }
}
