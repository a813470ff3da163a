//===- TidyScope.cpp - Keeps clang-tidy out of system headers -------------===//
//
// A plugin for `clang-tidy --load`. clang-tidy reports nothing in system
// headers, but some checks still walk all of MLIR's, which takes five times as
// long as the rest. This limits every walk to the project's own declarations.
//
//===----------------------------------------------------------------------===//

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

using namespace clang;

namespace {

struct ScopeSetter : ASTConsumer {
  void HandleTranslationUnit(ASTContext &context) override {
    std::vector<Decl *> scope;
    // All in a precompiled header counts as a system header, so it stays
    // unread.
    for (Decl *decl : context.getTranslationUnitDecl()->noload_decls())
      if (decl->getLocation().isValid() &&
          !context.getSourceManager().isInSystemHeader(decl->getLocation()))
        scope.push_back(decl);
    context.setTraversalScope(scope);
  }
};

struct TidyScope : PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &,
                                                 StringRef) override {
    return std::make_unique<ScopeSetter>();
  }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

} // namespace

static FrontendPluginRegistry::Add<TidyScope>
    registration("tidy-scope", "Skip the declarations of system headers");
