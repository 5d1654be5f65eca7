// The texts in which Shardy and XLA spell meshes, shardings and groups.

#ifndef HLOC_COMPILER_IMPORT_SHARDING_NOTATION_H
#define HLOC_COMPILER_IMPORT_SHARDING_NOTATION_H

#include "ir/hloc/Sharding.h"

#include "llvm/ADT/StringMap.h"

namespace hloc {

constexpr int64_t kMaxDevices = 1 << 16;

/// The digits that count through `devices`, less the first. Nothing if no axes
/// do.
std::optional<Axes> findAxes(ArrayRef<int64_t> devices);

struct Mesh {
  llvm::StringMap<Axes> axes;
  int64_t size = 1;
  /// Otherwise its devices are in an order that no axes give, and these are
  /// those of the plain order.
  bool isRegular = true;
};
using Meshes = llvm::StringMap<Mesh>;

/// What a file says of one tensor.
struct Annotation {
  /// Empty if it says nothing of the dimensions.
  Sharding sharding;
  Shape open;
  /// Whether every dimension, however many there are, is whole.
  bool isReplicated = false;
  /// Of XLA's: the axes of the manual code that it stands in.
  Axes manual;
  bool isAllManual = false;
  /// Along these, devices have terms of a sum.
  Axes unreduced;
  int64_t devices = 1;
  bool isRegular = true;
};

using Annotations = std::vector<Annotation>;

/// Each gives nothing if its text is malformed.
std::optional<Mesh> parseMesh(StringRef text);
/// `{a = #sdy.mesh<...>, b = ...}`
std::optional<Meshes> parseMeshes(StringRef text);
/// One of Shardy's shardings, or a list.
std::optional<Annotations> parseShardy(StringRef text, const Meshes &meshes);
/// `{"x", "y"}`, of the mesh that the first of `shardings` names.
std::optional<Axes> parseManualAxes(StringRef text, StringRef shardings,
                                    const Meshes &meshes);
/// One of XLA's, or a tuple of those.
std::optional<Annotations> parseXla(StringRef text);
/// A `replica_group_mesh_axes`.
std::optional<Axes> parseGroupAxes(StringRef text, const Meshes &meshes);
/// `[2,4]<=[4,2]T(1,0)`: the axes within a group, and the number of devices.
std::optional<std::pair<Axes, int64_t>> parseIotaGroups(StringRef text);

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_SHARDING_NOTATION_H
