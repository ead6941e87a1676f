// Navigation that nobody waits for.

/** @type {(request: {url: string}) => void} */
const leave = ({ url }) => void pause(0).then(() => (location.href = url));
