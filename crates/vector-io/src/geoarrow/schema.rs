//! Parses the schema of an Arrow file.

use super::{EXTENSION_NAME, JSON_EXTENSION, tag};
use crate::{
    error::{Result, VectorError},
    flatbuffer::{FlatTable, SizeLimit},
    limits,
    message::quote_text,
    properties::TypeTag,
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Type {
    Null,
    Bool,
    /// Values of `width` bytes each.
    Fixed {
        width: usize,
        logical_type: LogicalType,
    },
    /// Variable-length values, delimited by offsets of `width` bytes each.
    Bytes {
        width: usize,
        is_text: bool,
    },
    /// Binary or string views: short values are inline, and long ones are in variadic buffers.
    Views {
        is_text: bool,
    },
    List {
        width: usize,
    },
    FixedList(usize),
    Struct,
    /// Each value is stored in one child array: at the same index, unless the union is dense.
    Union {
        is_dense: bool,
    },
}

/// The interpretation of a fixed-width value. Temporal types hold their unit in nanoseconds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LogicalType {
    Signed,
    Unsigned,
    Float,
    Binary,
    Decimal {
        scale: i32,
    },
    /// A date, counted in units from the Unix epoch.
    Date(i64),
    Time(i64),
    Timestamp {
        unit_nanos: i64,
        is_utc: bool,
    },
    Duration(i64),
}

pub(super) struct Field<'a> {
    pub(super) name: &'a str,
    pub(super) kind: Type,
    /// The ID of the dictionary that holds the field's values, and the index type.
    pub(super) dictionary: Option<(usize, Type)>,
    pub(super) children: Vec<Field<'a>>,
    /// The id of each child of a union.
    pub(super) type_ids: Vec<u8>,
    is_nullable: bool,
    pub(super) metadata: Vec<(&'a str, &'a str)>,
}

impl<'a> Field<'a> {
    /// Parses `schema` as a struct field whose children are the columns.
    pub(super) fn from_schema(schema: FlatTable<'a>, size_limit: &mut SizeLimit) -> Result<Self> {
        if schema.read_unsigned::<2>(0, 0)? != 0 {
            return Err(VectorError::unsupported("big-endian Arrow is not read"));
        }
        let (children, metadata) =
            (Self::read_fields(schema, 1, size_limit, 1)?, read_metadata(schema, 2, size_limit)?);
        Ok(Self {
            name: "",
            kind: Type::Struct,
            dictionary: None,
            children,
            type_ids: Vec::new(),
            is_nullable: false,
            metadata,
        })
    }

    pub(super) fn metadata(&self, key: &str) -> Option<&'a str> {
        self.metadata.iter().find(|entry| entry.0 == key).map(|entry| entry.1)
    }

    /// Returns whether the field's extension type is `arrow.json`.
    pub(super) fn is_json(&self) -> bool {
        self.metadata(EXTENSION_NAME) == Some(JSON_EXTENSION)
    }

    /// Returns the property type that the field's values have, if it is one that the writer has.
    pub(super) fn get_property_tag(&self) -> Option<TypeTag> {
        Some(match self.kind {
            _ if self.is_json() => TypeTag::Json,
            Type::Bool => TypeTag::Bool,
            Type::Fixed { logical_type: LogicalType::Signed | LogicalType::Unsigned, .. } => {
                TypeTag::Integer
            }
            Type::Fixed { logical_type: LogicalType::Float, .. } => TypeTag::Float,
            Type::Fixed { logical_type: LogicalType::Decimal { .. }, .. } => TypeTag::Decimal,
            Type::Bytes { is_text: true, .. } | Type::Views { is_text: true } => TypeTag::Text,
            _ => return None,
        })
    }

    /// Returns whether the writer gives this field's values exactly the field's type.
    pub(super) fn is_written_type(&self) -> bool {
        let is_writer_type = matches!(
            self.kind,
            Type::Bool
                | Type::Bytes { is_text: true, width: 4 }
                | Type::Fixed { width: 8, logical_type: LogicalType::Signed | LogicalType::Float }
        );
        is_writer_type && self.dictionary.is_none() && self.is_nullable
    }

    /// Returns this field or the descendant that uses the dictionary `id`.
    pub(super) fn find_dictionary_field(&self, id: usize) -> Option<&Self> {
        let uses_dictionary = self.dictionary.is_some_and(|dictionary| dictionary.0 == id);
        if uses_dictionary {
            Some(self)
        } else {
            self.children.iter().find_map(|child| child.find_dictionary_field(id))
        }
    }

    fn read_fields(
        parent: FlatTable<'a>,
        field_index: usize,
        size_limit: &mut SizeLimit,
        depth: usize,
    ) -> Result<Vec<Self>> {
        limits::check_nesting(depth)?;
        let mut fields = Vec::new();
        for field in parent.read_tables(field_index)? {
            let field = field?;
            let name = field.read_string(0)?;
            size_limit.consume(4 + name.len())?;
            let unsupported_error = || {
                VectorError::unsupported(format_args!(
                    "the column {} has an Arrow type that is not read",
                    quote_text(name)
                ))
            };
            let type_table = field.read_table(3)?.ok_or_else(unsupported_error)?;
            let kind = read_type(field.read_unsigned::<1>(2, 0)? as u8, type_table)?
                .ok_or_else(unsupported_error)?;
            let dictionary = field.read_table(4)?.map(|encoding| {
                let indices = encoding.read_table(1)?.map_or(
                    Ok(Some(Type::Fixed { width: 4, logical_type: LogicalType::Signed })),
                    |int| read_type(tag::INT, int),
                )?;
                Ok::<_, VectorError>((
                    encoding.read_unsigned::<8>(0, 0)?,
                    indices.ok_or_else(unsupported_error)?,
                ))
            });
            let children = Self::read_fields(field, 5, size_limit, depth + 1)?;
            if matches!(kind, Type::List { .. } | Type::FixedList(_)) && children.len() != 1 {
                return Err(unsupported_error());
            }
            let type_ids = match kind {
                Type::Union { .. } => {
                    read_type_ids(type_table, children.len())?.ok_or_else(unsupported_error)?
                }
                _ => Vec::new(),
            };
            fields.push(Self {
                name,
                kind,
                dictionary: dictionary.transpose()?,
                children,
                type_ids,
                is_nullable: field.read_unsigned::<1>(1, 0)? != 0,
                metadata: read_metadata(field, 6, size_limit)?,
            });
        }
        Ok(fields)
    }
}

/// Reads the type IDs of a union, which default to the child indices. Returns `None` if an ID is
/// outside 0 to 127.
fn read_type_ids(union: FlatTable<'_>, child_count: usize) -> Result<Option<Vec<u8>>> {
    let declared_ids = union.read_vector::<4>(1)?;
    let id =
        |child: usize| declared_ids.get(child).map_or(child as u32, |id| u32::from_le_bytes(*id));
    Ok((0..child_count)
        .map(|child| (child < 128 && id(child) < 128).then(|| id(child) as u8))
        .collect())
}

fn read_metadata<'a>(
    parent: FlatTable<'a>,
    field_index: usize,
    size_limit: &mut SizeLimit,
) -> Result<Vec<(&'a str, &'a str)>> {
    let entry = |pair: Result<FlatTable<'a>>| {
        let pair = pair?;
        size_limit.consume(4)?;
        Ok((pair.read_string(0)?, pair.read_string(1)?))
    };
    parent.read_tables(field_index)?.map(entry).collect()
}

fn read_type(code: u8, type_table: FlatTable<'_>) -> Result<Option<Type>> {
    let unit = |default| type_table.read_unsigned::<2>(0, default);
    let unit_nanos = |default| unit(default).map(|unit| 1000i64.pow(3 - unit.min(3) as u32));
    let (width, logical_type) = match code {
        tag::INT => (
            type_table.read_unsigned::<4>(0, 0)? / 8,
            if type_table.read_unsigned::<1>(1, 0)? == 0 {
                LogicalType::Unsigned
            } else {
                LogicalType::Signed
            },
        ),
        tag::FLOAT if unit(0)? > 0 => (2 << unit(0)?.min(2), LogicalType::Float),
        tag::DECIMAL => (
            type_table.read_unsigned::<4>(2, 128)? / 8,
            LogicalType::Decimal {
                scale: type_table.read_scalar(1)?.map_or(0, i32::from_le_bytes),
            },
        ),
        tag::DATE if unit(1)? == 0 => (4, LogicalType::Date(86_400_000_000_000)),
        tag::DATE => (8, LogicalType::Date(1_000_000)),
        tag::TIME => (type_table.read_unsigned::<4>(1, 32)? / 8, LogicalType::Time(unit_nanos(1)?)),
        tag::TIMESTAMP => (
            8,
            LogicalType::Timestamp {
                unit_nanos: unit_nanos(0)?,
                is_utc: !type_table.read_string(1)?.is_empty(),
            },
        ),
        tag::DURATION => (8, LogicalType::Duration(unit_nanos(1)?)),
        tag::FIXED_BINARY => (type_table.read_unsigned::<4>(0, 0)?, LogicalType::Binary),
        _ => {
            return Ok(Some(match code {
                tag::NULL => Type::Null,
                tag::BOOL => Type::Bool,
                tag::BINARY | tag::UTF8 => Type::Bytes { width: 4, is_text: code == tag::UTF8 },
                tag::LARGE_BINARY | tag::LARGE_UTF8 => {
                    Type::Bytes { width: 8, is_text: code == tag::LARGE_UTF8 }
                }
                tag::BINARY_VIEW | tag::UTF8_VIEW => {
                    Type::Views { is_text: code == tag::UTF8_VIEW }
                }
                tag::LIST | tag::MAP => Type::List { width: 4 },
                tag::LARGE_LIST => Type::List { width: 8 },
                tag::FIXED_LIST => Type::FixedList(type_table.read_unsigned::<4>(0, 0)?),
                tag::STRUCT => Type::Struct,
                tag::UNION => Type::Union { is_dense: unit(0)? == 1 },
                _ => return Ok(None),
            }));
        }
    };
    let max_width = match logical_type {
        LogicalType::Binary => usize::MAX,
        LogicalType::Decimal { .. } => 16,
        _ => 8,
    };
    Ok((1..=max_width).contains(&width).then_some(Type::Fixed { width, logical_type }))
}
