//! The field schemas of supported nodes, so that a malformed field is reported instead of
//! defaulted.

/// The values that a field accepts.
#[derive(Clone, Copy)]
pub(super) enum FieldSchema {
    Any,
    /// Numbers, with this many components per value.
    Numbers(usize),
    /// The node has no such field.
    Undefined,
}

/// VRML97 node types and all their fields. A suffix `:N` is the component count per value.
const VRML97: &[(&str, &str)] = &[
    ("Anchor", "children description parameter url bboxCenter bboxSize"),
    ("Appearance", "material texture textureTransform"),
    (
        "Background",
        "groundAngle groundColor backUrl bottomUrl frontUrl leftUrl rightUrl topUrl skyAngle skyColor:3",
    ),
    ("Billboard", "axisOfRotation:3 children bboxCenter bboxSize"),
    ("Box", "size:3"),
    ("Collision", "children collide proxy bboxCenter bboxSize"),
    ("Color", "color:3"),
    (
        "ColorInterpolator CoordinateInterpolator NormalInterpolator PositionInterpolator",
        "key:1 keyValue:3",
    ),
    ("Cone", "bottomRadius:1 height:1 side bottom"),
    ("Coordinate", "point:3"),
    ("Cylinder", "bottom height:1 radius:1 side top"),
    ("DirectionalLight", "ambientIntensity:1 color:3 direction:3 intensity:1 on"),
    (
        "ElevationGrid",
        "color normal texCoord height:1 ccw colorPerVertex creaseAngle:1 normalPerVertex solid \
        xDimension:1 xSpacing:1 zDimension:1 zSpacing:1",
    ),
    (
        "Extrusion",
        "beginCap ccw convex creaseAngle:1 crossSection:2 endCap orientation:4 scale:2 solid spine:3",
    ),
    ("Fog", "color:3 fogType visibilityRange:1"),
    (
        "FontStyle",
        "family horizontal justify language leftToRight size:1 spacing:1 style topToBottom",
    ),
    ("Group", "children bboxCenter bboxSize"),
    ("ImageTexture", "url repeatS repeatT"),
    (
        "IndexedFaceSet",
        "color coord normal texCoord ccw colorIndex:1 colorPerVertex convex coordIndex:1 \
        creaseAngle:1 normalIndex:1 normalPerVertex solid texCoordIndex:1",
    ),
    ("IndexedLineSet", "color coord colorIndex:1 colorPerVertex coordIndex:1"),
    ("Inline", "url bboxCenter bboxSize"),
    // Here and in `Switch`, `children` is the X3D name, which some exporters use.
    ("LOD", "level children center:3 range:1"),
    (
        "Material",
        "ambientIntensity:1 diffuseColor:3 emissiveColor:3 shininess:1 specularColor:3 transparency:1",
    ),
    ("NavigationInfo", "avatarSize headlight speed type visibilityLimit"),
    ("Normal", "vector:3"),
    ("OrientationInterpolator", "key:1 keyValue:4"),
    ("PixelTexture", "image:1 repeatS repeatT"),
    ("PointLight", "ambientIntensity:1 attenuation:3 color:3 intensity:1 location:3 on radius:1"),
    ("PointSet", "color coord"),
    ("ScalarInterpolator", "key:1 keyValue:1"),
    ("Shape", "appearance geometry"),
    ("Sphere", "radius:1"),
    (
        "SpotLight",
        "ambientIntensity:1 attenuation:3 beamWidth:1 color:3 cutOffAngle:1 direction:3 intensity:1 \
        location:3 on radius:1",
    ),
    ("Switch", "choice children whichChoice:1"),
    ("Text", "string fontStyle length:1 maxExtent:1"),
    ("TextureCoordinate", "point:2"),
    ("TextureTransform", "center:2 rotation:1 scale:2 translation:2"),
    ("TimeSensor", "cycleInterval:1 enabled loop startTime:1 stopTime:1"),
    (
        "Transform",
        "center:3 children rotation:4 scale:3 scaleOrientation:4 translation:3 bboxCenter bboxSize",
    ),
    ("Viewpoint", "fieldOfView:1 jump orientation:4 position:3 description"),
];

/// Inventor node types, in the notation of `VRML97`. The lists are partial, since fields vary by
/// version.
const INVENTOR: &[(&str, &str)] = &[
    (
        "Transform Translation Rotation Scale Rotor Shuttle Pendulum",
        "translation:3 rotation:4 scaleFactor:3 scaleOrientation:4 center:3 speed:1",
    ),
    ("MatrixTransform MultipleCopy", "matrix:16"),
    ("Coordinate3 Normal VertexProperty", "point:3 vector:3 vertex:3 normal:3 texCoord:2"),
    ("TextureCoordinate2 Texture2Transform", "point:2 translation:2 scaleFactor:2 center:2"),
    (
        "Material BaseColor",
        "diffuseColor:3 emissiveColor:3 specularColor:3 shininess:1 transparency:1 rgb:3",
    ),
    ("Cone Cube Cylinder Sphere", "bottomRadius:1 radius:1 width:1 height:1 depth:1"),
    ("DirectionalLight PointLight SpotLight", "color:3 direction:3 location:3 intensity:1"),
    ("OrthographicCamera PerspectiveCamera", "position:3 orientation:4 height:1 heightAngle:1"),
];

pub(super) fn find_schema(is_vrml97: bool, node: &str, field: &str) -> FieldSchema {
    let nodes = if is_vrml97 { VRML97 } else { INVENTOR };
    let Some((_, fields)) = nodes.iter().find(|row| row.0.split(' ').any(|name| name == node))
    else {
        return FieldSchema::Any;
    };
    let mut fields = fields.split(' ').map(|entry| entry.split_once(':').unwrap_or((entry, "")));
    match fields.find(|(name, _)| *name == field) {
        Some((_, width)) => width.parse().map_or(FieldSchema::Any, FieldSchema::Numbers),
        None if is_vrml97 => FieldSchema::Undefined,
        None => FieldSchema::Any,
    }
}
