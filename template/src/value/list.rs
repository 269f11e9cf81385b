//! Slices and structs: fixed sequences of values, shared by their clones.

use std::ops::Deref;
use std::rc::Rc;

use super::{Str, Type, Value, heap, types};

struct Items(Vec<Value>);

impl Items {
    fn new(values: Vec<Value>) -> Option<Rc<Self>> {
        heap::claim(heap::size_of_container(&values));
        Some(Rc::new(Self(values)))
    }

    #[inline]
    fn values(items: &Option<Rc<Self>>) -> &[Value] {
        items.as_ref().map_or(&[], |items| &items.0)
    }

    fn address(items: &Option<Rc<Self>>) -> usize {
        items.as_ref().map_or(0, |items| Rc::as_ptr(items).addr())
    }
}

impl Drop for Items {
    fn drop(&mut self) {
        heap::release(heap::size_of_container(&self.0));
        heap::drop_nested(|| self.0.clear());
    }
}

/// A Go slice. It dereferences to its items.
#[derive(Clone)]
pub struct List {
    ty: &'static Type,
    items: Option<Rc<Items>>,
}

impl List {
    /// A list of the slice type `ty`, which its `items` must suit.
    pub fn new(ty: &'static Type, items: Vec<Value>) -> Self {
        Self { ty, items: Items::new(items) }
    }

    /// A `[]string`.
    pub fn strings(items: impl IntoIterator<Item = impl Into<Str>>) -> Self {
        let items = items.into_iter().map(|item| Value::Str(item.into()));
        Self::new(&types::STRING_LIST, items.collect())
    }

    /// The nil slice, which is empty, but `null` in JSON.
    pub fn nil(ty: &'static Type) -> Self {
        Self { ty, items: None }
    }

    /// The slice type.
    #[inline]
    pub fn ty(&self) -> &'static Type {
        self.ty
    }

    /// Whether it is the nil slice.
    pub fn is_nil(&self) -> bool {
        self.items.is_none()
    }

    /// What `%p` prints; 0 for nil.
    pub fn address(&self) -> usize {
        Items::address(&self.items)
    }
}

impl Deref for List {
    type Target = [Value];

    #[inline]
    fn deref(&self) -> &[Value] {
        Items::values(&self.items)
    }
}

/// A Go struct, or a pointer to one.
#[derive(Clone)]
pub struct Struct {
    ty: &'static Type,
    values: Option<Rc<Items>>,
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

    /// The nil pointer of type `ty`, which may also be that of a host object.
    pub fn nil(ty: &'static Type) -> Self {
        Self { ty, values: None }
    }

    /// The struct or pointer type.
    #[inline]
    pub fn ty(&self) -> &'static Type {
        self.ty
    }

    /// Whether it is a nil pointer.
    #[inline]
    pub fn is_nil(&self) -> bool {
        self.values.is_none()
    }

    /// The values of the type's fields, in order; none for a nil pointer.
    #[inline]
    pub fn values(&self) -> &[Value] {
        Items::values(&self.values)
    }

    /// The value of the field `name`.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.values().get(self.ty.fields().iter().position(|field| field.name == name)?)
    }

    /// What `%p` prints; 0 for nil.
    pub fn address(&self) -> usize {
        Items::address(&self.values)
    }
}
