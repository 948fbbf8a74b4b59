// Package sandbox runs a program confined by Landlock, and leaves none of its processes behind.
package sandbox

// Unconfined is what to tell the user when Confined is false.
const Unconfined = "this build of rpp has no sandbox: the code that it runs can read and change whatever you can"
