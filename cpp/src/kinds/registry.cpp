#include "kinds/registry.hpp"

#include "kinds/causal.hpp"
#include "kinds/honest.hpp"
#include "kinds/isolation.hpp"
#include "kinds/quantiles.hpp"
#include "kinds/softmax.hpp"
#include "kinds/survival.hpp"

namespace bagwood {
namespace {

struct Registered {
  std::string_view name;

  /// It checks the forest's shape and all else that scoring relies on, and throws FormatError.
  std::shared_ptr<const ForestKind> (*read)(Reader& reader, const Forest& trees);
};

constexpr Registered kKinds[] = {
    {CausalKind::kName, CausalKind::read},       {HonestKind::kName, HonestKind::read},
    {IsolationKind::kName, IsolationKind::read}, {QuantileKind::kName, QuantileKind::read},
    {SoftmaxKind::kName, SoftmaxKind::read},     {SurvivalKind::kName, SurvivalKind::read},
};

}  // namespace

void require_one_value(const Shape& shape, const char* subject) {
  require<InvalidData>(shape.classes.empty() && shape.outputs == 1, subject,
                       " a regression with one output");
}

std::string kind_bytes(const Forest& forest) {
  Writer writer;
  kind_of(forest).write(writer);
  return std::move(writer.bytes);
}

Forest read_kind(const Forest& trees, std::string_view name, std::string_view bytes) {
  for (const Registered& kind : kKinds) {
    if (kind.name != name) continue;
    Reader reader(bytes);
    Forest forest = trees.with_kind(kind.read(reader, trees));
    expect(reader.left() == 0, "the data of its kind of forest goes on after its end");
    return forest;
  }
  fail<FormatError>("The model is a kind of forest that this release does not know, or is damaged");
}

}  // namespace bagwood
